/*
 * Makes up for small rings, which are all that an ordinary user may lock on many CPUs.
 *
 * A ring that holds seven samples overflows whenever the recorder reads a large file. So a thread
 * that does nothing else moves the records on into large rings in ordinary memory.
 */
#pragma once

#include "pmu/sampling/channel.h"

typedef struct relay Relay;

/* Gives each channel a spill of that size. NULL if there is no memory or no thread for it. */
Relay *relay_start(struct channel *channels, size_t count, size_t spill_bytes);
void relay_stop(Relay *relay);

/* Makes the epoll instance wake up when a spill is a quarter full. */
void relay_watch(const Relay *relay, int epoll_fd);

/* Moves on all that the kernel has written so far. Call it before each reading of the spills. */
void relay_catch_up(Relay *relay);
