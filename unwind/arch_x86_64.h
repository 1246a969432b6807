/* x86-64: a call pushes the return address, and its DWARF column doubles as the PC. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARCH_ELF_MACHINE EM_X86_64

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
