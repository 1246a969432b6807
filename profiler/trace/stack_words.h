/*
 * What the 64-bit words of a stack mean. The leaf comes first.
 *
 * Other ETL readers take every word for an address, so a word has no room for a tag. The kind of a
 * frame is that of the module that is mapped at its address. Interpreted code is mapped too: its
 * "addresses" are numbers in a range that the process does not use.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers are in the file. */
enum frame_kind {
    FRAME_NATIVE,
    FRAME_KERNEL,
    FRAME_GENERATED,   /* compiled while the program ran */
    FRAME_INTERPRETED, /* its word is exact, and never a return address */
    FRAME_MARKER,      /* no code, and so of no module */
};

/* The kernel's half of the address space counts as one module, with offsets from here. */
#define KERNEL_BASE UINT64_C(0xFFFF000000000000)
#define KERNEL_MODULE_ID 1
#define KERNEL_PATH "[kernel]"

/* A Mapping record for this process divides that half among several modules. */
#define KERNEL_PID UINT32_MAX

/* A stack that did not reach its root ends in one of these in place of an address. */
enum stack_break {
    STACK_WHOLE,
    STACK_TOO_DEEP,
    STACK_UNREADABLE,
    STACK_NO_RULE,
    STACK_UNMAPPED,
    STACK_BAD_FRAME,
    STACK_32_BIT,
    STACK_SIGNAL_STACK,
    STACK_NO_REGISTERS,
    STACK_MARK_TOO_DEEP,
    STACK_NO_FILE,
    STACK_NO_DESCRIPTORS,
    STACK_RULES_TOO_LARGE,
    STACK_KERNEL_DOOR,
    STACK_OTHER_STACK,
    STACK_TOO_LARGE,
    STACK_SMALL_COPY,
    STACK_LONG_CHAIN,
    STACK_NO_FRAME_POINTER,
    STACK_FOREIGN,
    STACK_BREAK_COUNT,
    STACK_BREAK_LIMIT = 256, /* values below this are reserved for breaks */
};

static inline enum stack_break stack_words_break(const uint64_t *words, size_t depth)
{
    return depth > 1 && words[depth - 1] < STACK_BREAK_LIMIT ? (enum stack_break)words[depth - 1]
                                                             : STACK_WHOLE;
}

/* The first word of the kernel's part and of the user's is the instruction itself. */
static inline bool stack_words_is_return(const uint64_t *words, size_t index)
{
    return index > 0 && (words[index] >= KERNEL_BASE || words[index - 1] < KERNEL_BASE);
}
