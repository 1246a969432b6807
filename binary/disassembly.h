/* Machine code of x86 and arm64 as text, through Capstone, whatever this machine is. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Where the CPU goes on. */
enum course {
    COURSE_ON,
    COURSE_CALL,
    COURSE_BRANCH, /* it may also go on */
    COURSE_JUMP,
    COURSE_END,
};

struct disassembled {
    uint64_t address;
    uint64_t target; /* of a call, a branch or a jump; 0 if it is computed */
    uint32_t size;
    enum course course;
    bool may_stall; /* it goes to memory, or is slow in itself */
    char text[120]; /* x86 is written as objdump does, in AT&T's order */
};

/*
 * An array of struct disassembled that covers all the bytes. `machine` is an ELF header's. NULL if
 * that is another architecture.
 */
GArray *disassembly_of(uint32_t machine, uint64_t address, const uint8_t *bytes, size_t size);
