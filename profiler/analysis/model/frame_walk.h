/* A stack as the list of its frames, inlined ones included. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* Walks from the leaf to the root: `for (walk = frame_walk_start(...); frame_walk_next(&walk);)`.
 */
struct frame_walk {
    const Profile *profile;
    uint32_t stack; /* the node of the frame at hand */
    uint32_t next_level;
    const struct frame *frame;
    const struct function *function;
    const struct profile_module *module;
    enum frame_kind kind;
    bool is_inlined;
};

static inline struct frame_walk frame_walk_start(const Profile *profile, uint32_t stack)
{
    return (struct frame_walk){profile, stack};
}

bool frame_walk_next(struct frame_walk *walk);

/* Appends `root;...;leaf`, where `_[k]` ends a kernel frame and `_[i]` an inlined one. */
void frame_walk_append_folded(GString *text, const Profile *profile, uint32_t stack);
