/* The source lines of generated code, from the records of a jitdump that give them. */
#pragma once

#include "symbolize/jit_dump.h"

struct jit_line {
    uint32_t offset; /* in the code; it holds up to the next line's */
    uint32_t number;
    const char *file; /* NULL, and the number 0, if it is unknown */
};

/* The lines of one piece of code, which stay the same if that is moved. */
struct jit_line_span {
    uint32_t first, count;
};

typedef struct jit_lines JitLines;

JitLines *jit_lines_new(void);
void jit_lines_free(JitLines *lines);

/* Empty if the code has none, if they are damaged, or once 4 million are kept. */
struct jit_line_span jit_lines_read(JitLines *lines, int fd, const struct jit_dump *dump,
                                    const struct jit_record *load);

struct jit_line jit_lines_find(const JitLines *lines, struct jit_line_span span, uint64_t offset);
