/*
 * Receives the marks that the command sends through truecycle/mark.h.
 *
 * The socket is open to every user, so a mark counts only if its sender is a recorded process. That
 * is known, and its addresses make sense, only once the rings have been read up to its time.
 */
#pragma once

#include "profiler/record/convert/stacks.h"

typedef struct marks Marks;

/* Names its socket in our environment, for the command to inherit. NULL if there can be none. */
Marks *marks_listen(void);
void marks_free(Marks *marks);

/* Takes what has arrived. True if the queue had been full. */
bool marks_receive(Marks *marks);

/* Writes the marks received that are not later than `time`. */
void marks_write_until(Marks *marks, uint64_t time, const Tasks *tasks, Stacks *stacks);

/* Drops all that have come so far. */
void marks_discard(Marks *marks);
