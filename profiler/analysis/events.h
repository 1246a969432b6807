/*
 * A source's rows in one shape, whatever they come from: samples, time without samples, waits and
 * faults. Rows are numbered, and some numbers have none, since they are of another source or time.
 */
#pragma once

#include "profiler/analysis/tables.h"

struct event {
    uint64_t from, until; /* the same for an instant */
    uint64_t address;
    double weight;
    const char *process_name;
    uint32_t thread, stack, source;
    uint32_t index; /* of the stint or the fault */
    int32_t cpu;    /* -1 if it had none */
    uint8_t count;  /* 0 for a gap or a theft, whose place in time is not known */
    uint8_t flags;
    uint8_t part; /* enum event_part */
    bool is_idle, lacks_stack;
};

enum event_part {
    EVENTS_SAMPLES,
    EVENTS_GAPS,
    EVENTS_BLOCKED,
    EVENTS_RUNNABLE, /* the stints, then the thefts */
    EVENTS_FAULTS,
    EVENT_PART_COUNT,
};

struct events {
    const Profile *profile;
    struct span span;
    uint32_t source, sampled_source;
    bool with_idle, whole_waits;
    size_t lengths[EVENT_PART_COUNT];
    size_t count; /* of row numbers */
};

struct events events_of(const Profile *profile, const struct selection *selection,
                        struct sample_rows rows);

/* False if that number has no row. */
bool events_get(const struct events *events, size_t row, struct event *event);
