/* x86-64: a call pushes the return address, and its DWARF column doubles as the PC. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_NARROW_ELF_MACHINE EM_386

enum {
    ARCH_FP = 6,
    ARCH_SP = 7,
    ARCH_RETURN_ADDRESS = 16,
    ARCH_PC = 16,
    ARCH_REGISTER_COUNT = 17,
    ARCH_SAVED_COUNT = 7,
    ARCH_HAS_LINK_REGISTER = 0,
};

/* The return address, then what a callee must preserve: rbp, rbx, r12 to r15. */
static const uint8_t arch_saved_registers[ARCH_SAVED_COUNT] = {16, 6, 3, 12, 13, 14, 15};

/* mov $15, %rax; syscall */
static const uint8_t arch_sigreturn_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

/* Where the kernel saved an interrupted register, counted from SP in the trampoline. */
static inline size_t arch_signal_slot(unsigned number)
{
    /* A ucontext: 40 bytes, then r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp and rip. */
    static const uint8_t order[ARCH_REGISTER_COUNT] = {13, 12, 14, 11, 9, 8, 10, 15, 0,
                                                       1,  2,  3,  4,  5, 6, 7,  16};
    return 40 + (size_t)order[number] * 8;
}

static inline uint64_t arch_code_address(uint64_t return_address)
{
    return return_address;
}

/* What a PLT has pushed at this offset: the lazy path pushes twice, once in its entry and once in
 * the header. */
static inline int32_t arch_pushed_in_plt(uint64_t offset)
{
    if (offset < 16)
        return offset < 6 ? 8 : 16;
    return offset % 16 >= 11 ? 8 : 0;
}

/*
 * For code without unwind information: what is pushed at an instruction that visibly has no frame
 * of its own, else -1. `code` has 8 bytes before it and 4 from it on.
 */
static inline int32_t arch_pushed_without_frame(const uint8_t *code)
{
    static const uint8_t set_frame[] = {0x55, 0x48, 0x89, 0xe5}; /* push %rbp; mov %rsp, %rbp */
    static const uint8_t landing[] = {0xf3, 0x0f, 0x1e, 0xfa};   /* endbr64 */

    if (memcmp(code - 1, set_frame, 4) == 0)
        return 8;
    bool is_return = code[0] == 0xc3 && (code[-1] == 0x5d || code[-1] == 0xc9);
    return is_return || memcmp(code, set_frame, 4) == 0 || memcmp(code, landing, 4) == 0 ? 0 : -1;
}

/* glibc gives this stretch of clone() no unwind information: syscall; test %rax, %rax; jl */
static inline bool arch_is_behind_clone(const uint8_t *code)
{
    static const uint8_t cloned[] = {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c};
    return memcmp(code - 2, cloned, sizeof(cloned)) == 0;
}

/* Whether these 16 bytes hold xor %ebp, %ebp. */
static inline bool arch_clears_frame_pointer(const uint8_t *code)
{
    return memmem(code, 16, "\x31\xed", 2);
}

/* ud2 or hlt. Not int3, with which linkers pad. */
static inline bool arch_is_trap(const uint8_t *code)
{
    return (code[0] == 0x0f && code[1] == 0x0b) || code[0] == 0xf4;
}

/* The size of an operand that starts with these two bytes: ModRM, and perhaps SIB. */
static inline int arch_operand_bytes(uint8_t modrm, uint8_t sib)
{
    int mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool is_absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

/*
 * The instruction that ends at `code`, which has 8 bytes before it. For a direct call, `distance`
 * leads from there to its target.
 */
static inline enum call_kind arch_call_before(const uint8_t *code, int64_t *distance)
{
    int32_t relative;
    memcpy(&relative, code - 4, sizeof(relative));
    *distance = relative;
    bool may_be_direct = code[-5] == 0xe8;
    if (may_be_direct && relative >> 28 == relative >> 31)
        return CALL_DIRECT;
    for (int length = 2; length <= 7; length++)
        if (code[-length] == 0xff && (code[1 - length] & 0x38) == 0x10 &&
            arch_operand_bytes(code[1 - length], length > 2 ? code[2 - length] : 0) == length - 1)
            return CALL_INDIRECT;
    return may_be_direct ? CALL_DIRECT : CALL_NONE;
}

/* Whether these 16 bytes start with a jump, as a PLT stub does, perhaps behind endbr64 and bnd. */
static inline bool arch_is_stub(const uint8_t *code)
{
    code += code[0] == 0xf3 && code[1] == 0x0f ? 4 : 0;
    code += code[0] == 0xf2;
    return (code[0] == 0xff && code[1] == 0x25) || code[0] == 0xe9;
}
