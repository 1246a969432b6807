/*
 * What unwinding needs to know of an architecture. Registers go by their DWARF numbers, which
 * libunwind and libdw share.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum call_kind {
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT,
    CALL_UNREADABLE,
};

#if defined(__x86_64__)
#include "unwind/arch_x86_64.h"
#elif defined(__aarch64__)
#include "unwind/arch_aarch64.h"
#else
#error "truecycle unwinds on x86-64 and arm64 only"
#endif

/* The first two of arch_saved_registers: all that most walks need beside SP. */
enum {
    SAVED_RETURN_ADDRESS,
    SAVED_FRAME_POINTER,
};

struct registers {
    uint64_t value[ARCH_REGISTER_COUNT];
};
