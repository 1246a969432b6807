/*
 * The names of generated code, from the files that JIT compilers write for perf: a text map, or a
 * jitdump, which also has the time of each entry and may have lines. Both grow while the program
 * runs.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct jit_entry {
    uint64_t time; /* CLOCK_MONOTONIC; 0 if the file gives none */
    const char *name;
    const char *file; /* NULL, and the line 0, if it is unknown */
    uint32_t line;
};

typedef struct jit_code JitCode;

JitCode *jit_code_new(void);
void jit_code_free(JitCode *code);

/* Reads what is new in a file, up to the time `until`. Entries of other files, and of a map since
 * rewritten, are kept. */
void jit_code_update(JitCode *code, int fd, uint64_t until);

/* "jitdump" or "perf map". */
const char *jit_code_source(const JitCode *code);

/* Whether it has reached its limit of 4 million entries, and takes no more. */
bool jit_code_is_full(const JitCode *code);

/* All that was ever at this address, oldest first: an array of struct jit_entry. */
GArray *jit_code_history(JitCode *code, uint64_t address);
