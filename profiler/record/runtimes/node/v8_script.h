/* A script's file and lines. V8 counts lines only on demand, so they are taken from the source. */
#pragma once

#include "profiler/record/runtimes/node/v8_tenure.h"

struct v8_script {
    const char *file;
    uint64_t id;
    uint32_t first_line;
    const uint32_t *line_ends; /* NULL if the source could not be read */
    size_t line_count;
    struct v8_tenure tenure;
};

/* NULL if the object is no script. */
const struct v8_script *v8_script_read(struct v8_heap *heap, uint64_t object);

/* Its column from 1, if that line is so long that it may hold many functions. Else 0. */
uint32_t v8_script_crowded_column(const struct v8_script *script, uint32_t position);

/* The line of the character at that position, or 0 if it is unknown. */
uint32_t v8_script_line(const struct v8_script *script, uint32_t position);
