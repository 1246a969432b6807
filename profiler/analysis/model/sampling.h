/*
 * Samples, and the sources that they come from.
 *
 * A sample stands for one period of its source, such as 1 ms of the timer. A source that cannot
 * keep to one period gives each sample its own.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What some samples stand for. Windows may tell a source's period only after its samples. */
struct period_sum {
    uint64_t usual; /* how many have their source's period */
    uint64_t own;   /* the periods of the others, added up */
};

static inline void period_sum_add(struct period_sum *sum, uint64_t own_period)
{
    sum->usual += own_period == 0;
    sum->own += own_period;
}

static inline uint64_t period_sum_total(struct period_sum sum, uint64_t usual_period)
{
    return sum.usual * usual_period + sum.own;
}

enum source_kind {
    SOURCE_SAMPLED, /* the timer or a counter */
    SOURCE_WAIT,
    SOURCE_WALL, /* the timer, and all time off the CPU */
    SOURCE_FAULTS,
};

struct source {
    enum source_kind kind;
    uint32_t id; /* in the trace */
    const char *name;
    uint64_t period; /* nanoseconds for the timer, else events; 0 if unknown */
    uint64_t samples;
    struct period_sum sampled;
    double weight; /* of one period: seconds for the timer, else events */
    double total;  /* of all its weights */
    bool in_seconds;
};

/* How many of the source's usual periods these make. */
static inline double source_periods(const struct source *source, struct period_sum samples)
{
    return (double)samples.usual + (double)samples.own / (double)MAX(source->period, 1);
}

/* What they weigh. Unless the source's weight was corrected, a count of events stays whole. */
static inline double source_weigh(const struct source *source, struct period_sum samples)
{
    return (double)samples.usual * source->weight +
           (double)samples.own * (source->weight / (double)MAX(source->period, 1));
}

#define TIMER_SOURCE 0

struct sample {
    uint64_t time;
    uint64_t address;
    const char *process_name; /* at that time */
    uint32_t stack;           /* just the leaf, without `has_stack` */
    uint32_t thread;
    uint16_t cpu;
    uint16_t source;
    uint8_t stack_break;
    uint8_t flags; /* as in struct etl_sample */
    bool has_stack;
    bool is_idle;
};

struct losses {
    uint64_t samples, records;
    struct period_sum of_samples;
    uint64_t first_time, last_time;
    uint64_t throttles, throttled_time;
};

struct sampling {
    GArray *sources, *samples;
    GArray *periods; /* of uint64_t, by sample, up to the last that has its own; 0 for the usual */
    uint32_t main_source; /* the timer, unless the recorder was another and had none */
    struct losses losses;
    GArray *lost_spans; /* of struct span: when samples were lost */
    uint64_t frame_pointer_stacks;
    bool asked_for_samples; /* as Windows' header says */
};
