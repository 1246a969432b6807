/* The tracer's regular work: a census, and a sample of each thread that is running. */
#pragma once

#include "profiler/record/tracer/holds.h"

typedef struct ticks Ticks;

/* Serves the stops that have come, and returns how many they were. */
typedef unsigned ticks_server(void *context);

/* `holds` is NULL if it only counts. */
Ticks *ticks_new(const struct tracer_options *options, Census *census, Holds *holds,
                 ticks_server *serve, void *context);

/* Call when the census has started. */
void ticks_restart(Ticks *ticks);

uint64_t ticks_due(const Ticks *ticks);
void ticks_take(Ticks *ticks, uint64_t now);

/* Reads the totals and sends the mail, if that is due. Nobody should be standing meanwhile. */
void ticks_do_chores(Ticks *ticks, uint64_t now);
