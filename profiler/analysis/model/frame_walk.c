#include "profiler/analysis/model/frame_walk.h"

bool frame_walk_next(struct frame_walk *walk)
{
    const Profile *profile = walk->profile;
    if (walk->frame && !walk->is_inlined) {
        walk->stack = profile_stack(profile, walk->stack)->caller;
        walk->next_level = 0;
    }
    if (!walk->stack)
        return false;
    const struct location *location =
        profile_location(profile, profile_stack(profile, walk->stack)->location);
    walk->frame = profile_frame(profile, location->first_frame + walk->next_level++);
    walk->function = profile_function(profile, walk->frame->function);
    walk->module = profile_module(profile, location->module);
    walk->kind = profile_frame_kind(profile, walk->frame);
    walk->is_inlined = walk->next_level < location->depth;
    return true;
}

static const char *suffix_of(const struct frame_walk *walk)
{
    if (walk->is_inlined)
        return "_[i]";
    return walk->kind == FRAME_KERNEL ? "_[k]" : "";
}

/* The walk goes the other way, so the text is filled from its end. */
void frame_walk_append_folded(GString *text, const Profile *profile, uint32_t stack)
{
    size_t start = text->len;
    size_t length = 0;
    size_t count = 0;
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);)
        length += (count++ > 0) + strlen(walk.function->name) + strlen(suffix_of(&walk));
    char *end = g_string_set_size(text, start + length)->str + start + length;
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);) {
        size_t name_length = strlen(walk.function->name);
        size_t suffix_length = strlen(suffix_of(&walk));
        end -= name_length + suffix_length;
        memcpy(mempcpy(end, walk.function->name, name_length), suffix_of(&walk), suffix_length);
        /* The notation has no quoting. */
        for (char *separator = end;
             (separator = memchr(separator, ';', (size_t)(end + name_length - separator)));)
            *separator = ':';
        if (--count > 0)
            *--end = ';';
    }
}
