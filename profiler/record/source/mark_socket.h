/*
 * Receives the marks that the command sends through truecycle/mark.h.
 *
 * The socket is open to every user, so a mark counts only if its sender is a recorded process. That
 * is known, and its addresses make sense, only once the rings have been read up to its time.
 */
#pragma once

#include "base/task_event.h"

typedef struct mark_socket MarkSocket;

/* Names its socket in our environment, for the command to inherit. NULL if there can be none. */
MarkSocket *mark_socket_listen(void);
void mark_socket_free(MarkSocket *marks);

/* Takes what has arrived. True if the queue had been full. */
bool mark_socket_receive(MarkSocket *marks);

/* Delivers the marks received that are not later than `time`. */
void mark_socket_deliver_until(MarkSocket *marks, uint64_t time, task_event_handler *handler,
                               void *context);

/* Drops all that have come so far. */
void mark_socket_discard(MarkSocket *marks);
