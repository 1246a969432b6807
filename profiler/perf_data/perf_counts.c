#include "profiler/perf_data/perf_counts.h"

enum {
    ROUND_OF_AN_INTERVAL = 0
};

struct reading {
    const struct perf_event *event;
    struct perf_count count;
};

void perf_counts_clear(struct perf_counts *counts)
{
    pair_map_clear(&counts->numbers);
    g_clear_pointer(&counts->readings, g_array_unref);
}

static void take_reading(struct perf_counts *counts, const struct perf_events *events,
                         struct perf_bytes body)
{
    struct reading reading = {perf_events_find(events, perf_u64(&body))};
    uint64_t cpu_and_thread = perf_u64(&body);
    reading.count.value = perf_u64(&body);
    reading.count.enabled = perf_u64(&body);
    reading.count.running = perf_u64(&body);
    if (!reading.event || body.in.overrun)
        return;
    if (!counts->readings)
        counts->readings = g_array_new(false, false, sizeof(reading));
    uint32_t *number = pair_map_slot(&counts->numbers, cpu_and_thread, reading.event->index);
    if (*number)
        g_array_index(counts->readings, struct reading, *number - 1) = reading;
    else
        *number = g_array_append_val(counts->readings, reading)->len;
}

void perf_counts_take(struct perf_counts *counts, const struct perf_events *events,
                      const struct perf_raw *raw)
{
    struct perf_bytes body = raw->body;
    if (raw->type == PERF_OWN_STAT) {
        take_reading(counts, events, body);
    } else if (raw->type == PERF_OWN_STAT_ROUND) {
        counts->has_intervals |= perf_u64(&body) == ROUND_OF_AN_INTERVAL;
        uint64_t time = perf_u64(&body) & INT64_MAX / 2;
        counts->elapsed = MAX(counts->elapsed, time);
    }
}

struct perf_count perf_counts_total(const struct perf_counts *counts,
                                    const struct perf_event *event)
{
    struct perf_count total = {0};
    for (guint i = 0; counts->readings && i < counts->readings->len; i++) {
        const struct reading *reading = &g_array_index(counts->readings, struct reading, i);
        if (reading->event == event) {
            total.value += reading->count.value;
            total.enabled += reading->count.enabled;
            total.running += reading->count.running;
        }
    }
    return total;
}
