/* A process made of a fuzzer's input. Every address leads into it, so that walks go far. */
#pragma once

#include "profiler/record/runtimes/memory.h"

struct fuzz_process {
    const uint8_t *bytes;
    size_t size;
};

static inline size_t fuzz_process_read(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct fuzz_process *process = context;
    size_t start = process->size ? address % process->size : 0;
    size_t count = address >> 63 ? 0 : MIN(size, process->size - start);
    if (count > 0)
        memcpy(bytes, process->bytes + start, count);
    return count;
}
