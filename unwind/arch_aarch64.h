/* arm64: a call leaves the return address in x30, where a leaf function may keep it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARCH_ELF_MACHINE EM_AARCH64
#define ARCH_NARROW_ELF_MACHINE EM_NONE

enum {
    ARCH_FP = 29,
    ARCH_RETURN_ADDRESS = 30,
    ARCH_SP = 31,
    ARCH_PC = 32,
    ARCH_REGISTER_COUNT = 33,
    ARCH_SAVED_COUNT = 12,
    ARCH_HAS_LINK_REGISTER = 1,
};

/* The return address, then what a callee must preserve. */
static const uint8_t arch_saved_registers[ARCH_SAVED_COUNT] = {30, 29, 19, 20, 21, 22,
                                                               23, 24, 25, 26, 27, 28};

/* mov x8, #139; svc #0 */
static const uint8_t arch_sigreturn_code[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};

/* Where the kernel saved an interrupted register, counted from SP in the trampoline. */
static inline size_t arch_signal_slot(unsigned number)
{
    /* A siginfo, a ucontext up to its mcontext, the fault address, then x0 to x30, sp and pc. */
    return 128 + 176 + 8 + (size_t)number * 8;
}

/* Pointer authentication signs a return address in the bits above the 48 in use. */
static inline uint64_t arch_code_address(uint64_t return_address)
{
    return return_address & ((UINT64_C(1) << 48) - 1);
}

/* Only the header of a PLT pushes, after its first instruction. */
static inline int32_t arch_pushed_in_plt(uint64_t offset)
{
    return offset > 0 && offset < 32 ? 16 : 0;
}

/* For code without unwind information: 0 at an instruction that visibly has no frame, else -1. */
static inline int32_t arch_pushed_without_frame(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof(word));
    return word == 0xd65f03c0 /* ret */ ||
                   (word & 0xffc07fff) == 0xa9807bfd /* stp x29, x30, [sp, N]! */
               ? 0
               : -1;
}

/* svc #0; cmp x0, #0 */
static inline bool arch_is_behind_clone(const uint8_t *code)
{
    static const uint8_t cloned[] = {0x01, 0, 0, 0xd4, 0x1f, 0, 0, 0xf1};
    return memcmp(code - 4, cloned, sizeof(cloned)) == 0;
}

/* The instruction that ends at `code`. For a direct call, `distance` leads from there to its
 * target. */
static inline enum call_kind arch_call_before(const uint8_t *code, int64_t *distance)
{
    uint32_t word;
    memcpy(&word, code - 4, sizeof(word));
    *distance = (int64_t)((int32_t)(word << 6) >> 6) * 4 - 4;
    if ((word & 0xfc000000) == 0x94000000)
        return CALL_DIRECT;
    return (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

/* Whether these 16 bytes start as a PLT stub does: adrp x16, perhaps behind bti. */
static inline bool arch_is_stub(const uint8_t *code)
{
    uint32_t words[2];
    memcpy(words, code, sizeof(words));
    return (words[words[0] == 0xd503245f] & 0x9f00001f) == 0x90000010;
}

/* Whether these 16 bytes hold mov x29, #0. */
static inline bool arch_clears_frame_pointer(const uint8_t *code)
{
    return memmem(code, 16, "\x1d\x00\x80\xd2", 4);
}

/* brk. Not udf, with which linkers pad. */
static inline bool arch_is_trap(const uint8_t *code)
{
    return code[3] == 0xd4 && (code[2] & 0xe0) == 0x20;
}
