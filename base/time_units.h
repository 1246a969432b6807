/* Every time is a count of nanoseconds. These write one down, and turn one into seconds. */
#pragma once

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MS UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline double time_in_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}
