/*
 * Some calls, such as fallocate in memory on older kernels, undo their work when they are cut. One
 * that we restart again and again is left alone for twice as long each time, so that it ends.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Starts as zeros. */
struct restarts {
    uint64_t pc;
    unsigned count;        /* of stops in a row that have restarted the call there */
    uint64_t spared_until; /* in the thread's CPU time */
};

/* Call at each stop. `pc` is 0 unless it has restarted a call. */
static inline void restarts_note(struct restarts *restarts, uint64_t pc, uint64_t cpu_time,
                                 uint64_t period)
{
    const unsigned by_chance = 3;
    const unsigned most_doublings = 20;
    unsigned count = pc && pc == restarts->pc ? restarts->count + 1 : 1;
    uint64_t rest = count > by_chance ? period << MIN(count - by_chance, most_doublings) : 0;
    *restarts = (struct restarts){pc, count, rest ? cpu_time + rest : 0};
}
