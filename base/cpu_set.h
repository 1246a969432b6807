/* The CPUs on which a thread has run. Beyond the first 256, two may count as one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct cpu_set {
    uint64_t bits[4];
    uint32_t count;
};

/* True if it is new. */
static inline bool cpu_set_add(struct cpu_set *set, uint32_t cpu)
{
    uint64_t *word = &set->bits[cpu / 64 % 4];
    bool is_new = !(*word >> cpu % 64 & 1);
    *word |= UINT64_C(1) << cpu % 64;
    set->count += is_new;
    return is_new;
}
