/* Comparisons for sorting. */
#pragma once

#include <stdint.h>

/* Of two uint64_t that are pointed to. */
static inline int order_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Of two numbers that are held in place of pointers. */
static inline int order_pointers(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}
