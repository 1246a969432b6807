/*
 * Undoes what a stop has done to the system call that a thread was in.
 *
 * The kernel treats a stop like a signal. It restarts most calls by itself, with the rest of their
 * timeout, but some fail with EINTR. Others fail, or give fewer rights, because a tracer is there.
 * Transfers that were cut short are in transfer.h.
 */
#pragma once

#include "profiler/record/tracer/stopped.h"

enum mend_outcome {
    MEND_NO_NEED,
    MEND_RESTARTED,
    MEND_LEFT_CUT,
    MEND_DOUBTFUL_EXEC,
};

/* Call just before the thread is let go. */
enum mend_outcome mend_call(const struct stopped *stopped);
