/*
 * A stop cuts a long write short, as a signal would. The thread is then made to transfer the rest,
 * piece by piece, and returns as if its one call had done it all.
 */
#pragma once

#include "profiler/record/tracer/stopped.h"

enum {
    TRANSFER_MOST_FILES = 2
};

struct transfer {
    struct stopped origin; /* as it first returned */
    struct system_call call;
    const struct transfer_rule *rule;
    int64_t piece_call;
    uint64_t done;
    uint64_t files[TRANSFER_MOST_FILES][2]; /* the device and inode behind each descriptor */
    bool is_left_cut; /* by an error that the next call would have reported, or by a lost file */
};

enum transfer_need {
    TRANSFER_NOT_NEEDED, /* the thread is not returning from a transfer that would have gone on */
    TRANSFER_NEEDED,
    TRANSFER_IMPOSSIBLE, /* it may be, but cannot be made to go on */
};

enum transfer_need transfer_begin(struct transfer *transfer, const struct stopped *stopped);

/* Sets the thread up to transfer the next piece. False if nothing is left. */
bool transfer_next_piece(const struct transfer *transfer);

/* Takes the result of a piece. False if it ends the transfer. */
bool transfer_take_result(struct transfer *transfer, int64_t result);

/* Sets the thread up to return with all that was done. */
void transfer_end(const struct transfer *transfer);
