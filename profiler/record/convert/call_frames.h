/*
 * Frames such as "[syscall: read]", for a source that sees no further into the kernel. Each is a
 * made-up address in the kernel's module, which gets its name when it is first used.
 */
#pragma once

#include "profiler/trace/meta.h"

#define CALL_FRAMES_LIMIT 1024

struct call_frames {
    EtlWriter *writer;
    bool is_named[CALL_FRAMES_LIMIT + 1]; /* the last stands for any other number */
};

uint64_t call_frames_word(struct call_frames *frames, int64_t number);
