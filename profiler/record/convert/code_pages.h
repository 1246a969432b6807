/*
 * Copies of the pages that hold generated code, for all processes.
 *
 * A copy serves the samples from before it was made, so a page is read about once for each batch.
 * If the process has ended by then, the last copy serves on.
 */
#pragma once

#include "profiler/record/convert/process.h"

/* A sample whose stack is being walked. */
struct code_moment {
    const struct process *process;
    uint32_t tid;
    uint64_t time;
};

typedef struct code_pages CodePages;

CodePages *code_pages_new(void);
void code_pages_free(CodePages *pages);

/* False unless it has the first byte. Gives zeros for those behind it that cannot be read. */
bool code_pages_read(CodePages *pages, const struct code_moment *moment, uint64_t address,
                     void *bytes, size_t size);
