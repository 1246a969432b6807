/*
 * The events that a perf.data file was recorded with.
 *
 * Each was opened once for every CPU or thread, and each such copy has an id. A record names its
 * event by one of those, and the event's attr then tells how the record is laid out.
 */
#pragma once

#include "profiler/perf_data/perf_bytes.h"
#include "profiler/perf_data/perf_types.h"

#define PERF_MOST_EVENTS 16384

struct perf_event {
    struct perf_event_attr attr; /* the fields that we use; 0 where the file's is too old */
    uint32_t index;
    char *name; /* NULL if the file does not tell */
};

struct perf_events {
    GPtrArray *all;
    GHashTable *by_id;
};

void perf_events_init(struct perf_events *events);
void perf_events_clear(struct perf_events *events);

bool perf_events_add(struct perf_events *events, struct perf_bytes attr, struct perf_bytes ids,
                     GError **error);

/* From the feature, and from the record by which a stream updates an event. */
void perf_events_read_names(struct perf_events *events, struct perf_bytes feature);
void perf_events_read_update(struct perf_events *events, struct perf_bytes update);

static inline struct perf_event *perf_events_at(const struct perf_events *events, size_t index)
{
    return events->all->pdata[index];
}

/* NULL if there is none. Records that perf has made up have id 0, which means the first. */
const struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id);
