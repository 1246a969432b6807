/*
 * What a first reading of all records finds out. A trace must state some of that at its start, and
 * a damaged file is refused before any work is spent on it.
 */
#pragma once

#include "profiler/perf_data/perf_counts.h"
#include "profiler/perf_data/perf_record.h"

#define PERF_MOST_CPUS 8192

/* The records are surveyed in stretches of about this size; see perf_order.h. */
#define PERF_STRETCH_BYTES (128 << 10)

struct perf_tally {
    uint64_t samples, weight;
};

typedef struct perf_survey {
    GArray *tallies; /* by event */
    struct perf_counts counts;
    uint64_t first_time, last_time; /* both 0 if records have no times */
    uint64_t first_sample_time;
    uint32_t highest_cpu;
    bool was_cut;
    bool is_system_wide, has_switches, has_hardware_trace, has_guests, has_forks;
    uint64_t strays; /* samples of events that the file does not describe */
    /* perf can tell one loss in both ways: when a ring was full, and for each event at the end. */
    uint64_t lost_from_rings, lost_from_events;
    GArray *earliest;            /* of uint64_t, by stretch: the first time in it or behind it */
    GPtrArray *initial;          /* of struct perf_raw, for which perf_record_is_initial() holds */
    GHashTable *deferred_chains; /* GBytes by cookie */
    GHashTable *last_files;      /* by path: the one that was last mapped from there */
} PerfSurvey;

/* Also completes `file`, if that is a stream. */
PerfSurvey *perf_survey_new(PerfFile *file, GError **error);
void perf_survey_free(PerfSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfSurvey, perf_survey_free)

struct perf_tally perf_survey_tally(const PerfSurvey *survey, const struct perf_event *event);

/* Whether another file was mapped from that mapping's path later. */
bool perf_survey_was_replaced(const PerfSurvey *survey, const struct perf_record *mapping);

/* The user's part of a callchain that the kernel gave later. Empty if it never came. */
struct cursor perf_survey_deferred_chain(const PerfSurvey *survey, uint64_t cookie);

/* A copy with its body in one block, for g_free(). */
struct perf_raw *perf_raw_copy(const struct perf_raw *raw);
