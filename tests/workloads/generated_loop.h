/* Machine code for x86-64 that stands in for a JIT compiler's. */
#pragma once

#include <stdint.h>

#include "spin.h"

/* push %rbp; mov %rsp, %rbp; 1: sub $1, %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x83,
                               0xef, 0x01, 0x75, 0xfa, 0x5d, 0xc3};

OWN_FRAME static void run(void (*code)(long), double seconds)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        code(500000);
}
