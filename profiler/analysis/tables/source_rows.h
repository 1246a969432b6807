/*
 * A source's rows in one shape, whatever they come from: samples, time without samples, waits and
 * faults. Rows are numbered, and some numbers have none, since they are of another source or time.
 */
#pragma once

#include "profiler/analysis/tables/selection.h"

struct sample_rows {
    bool gaps; /* rows with a count of 0, so that the timer's weights add up to the CPU time */
    bool idle; /* Windows' idle thread */
};

struct source_row {
    uint64_t from, until; /* the same for an instant */
    uint64_t address;
    double weight;
    const char *process_name;
    uint32_t thread, stack, source;
    uint32_t index; /* of the sample, the stint or the fault */
    int32_t cpu;    /* -1 if it had none */
    uint8_t count;  /* 0 for a gap or a theft, whose place in time is not known */
    uint8_t flags;
    uint8_t part; /* enum row_part */
    bool is_idle, lacks_stack;
};

enum row_part {
    ROWS_SAMPLES,
    ROWS_GAPS,
    ROWS_BLOCKED,
    ROWS_RUNNABLE, /* the stints, then the thefts */
    ROWS_FAULTS,
    ROW_PART_COUNT,
};

struct source_rows {
    const Profile *profile;
    struct span span;
    uint32_t source, sampled_source;
    bool with_idle, whole_waits;
    size_t lengths[ROW_PART_COUNT];
    size_t count; /* of row numbers */
};

struct source_rows source_rows_of(const Profile *profile, const struct selection *selection,
                                  struct sample_rows which);

/* False if that number has no row. */
bool source_rows_get(const struct source_rows *rows, size_t number, struct source_row *row);
