/* A stretch of time, in nanoseconds since the start of the trace. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_TIME UINT64_MAX

struct span {
    uint64_t from, until;
};

/* How much of `from` to `until` lies in the span. */
static inline uint64_t span_overlap(struct span span, uint64_t from, uint64_t until)
{
    return MIN(until, span.until) > MAX(from, span.from)
               ? MIN(until, span.until) - MAX(from, span.from)
               : 0;
}

static inline uint64_t span_length(struct span span)
{
    return span.until - span.from;
}

static inline bool span_holds(struct span span, uint64_t time)
{
    return time >= span.from && time < span.until;
}
