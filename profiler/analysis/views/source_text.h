/* A source file that a trace names, as it is on this machine now. */
#pragma once

#include "profiler/analysis/model/profile.h"

struct source_text {
    GStrv lines; /* NULL if it cannot be read */
    uint32_t count;
    size_t bytes;
    const char *remark; /* why not, or why it may be wrong; may be NULL */
};

/* `file` may be NULL. */
struct source_text source_text_read(const Profile *profile, const char *file);
void source_text_clear(struct source_text *text);

/* As valid UTF-8, or NULL if it has no such line. The caller frees it. */
char *source_text_line(const struct source_text *text, uint32_t number, size_t most_bytes);
