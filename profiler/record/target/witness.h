/*
 * Tells a signal to our process group from one to us alone, which look the same when they arrive.
 *
 * The witness is a child in our group that never takes its signals. Whatever is pending for it was
 * not sent to us alone. It has another name and no command line, so that `pkill truecycle` misses
 * it.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Call with the signals blocked. Returns 0 if there can be no further process. */
pid_t witness_start(void);
void witness_dismiss(pid_t witness);

/* A set of witness_bit(). */
uint64_t witness_pending(pid_t witness);

static inline uint64_t witness_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}
