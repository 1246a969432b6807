#include "profiler/perf_data/perf_weights.h"

void perf_weights_clear(struct perf_weights *weights)
{
    pair_map_clear(&weights->numbers);
    g_clear_pointer(&weights->values, g_array_unref);
}

static uint64_t growth(struct perf_weights *weights, uint64_t id, uint32_t tid, uint64_t value)
{
    if (!weights->values)
        weights->values = g_array_new(false, true, sizeof(uint64_t));
    uint32_t *number = pair_map_slot(&weights->numbers, id, tid);
    if (!*number)
        *number = g_array_set_size(weights->values, weights->values->len + 1)->len;
    uint64_t *last = &g_array_index(weights->values, uint64_t, *number - 1);
    /* It starts again where a tid is used again. */
    uint64_t grown = value >= *last ? value - *last : value;
    *last = value;
    return grown;
}

void perf_weights_of(struct perf_weights *weights, const struct perf_events *events,
                     const struct perf_record *sample, perf_weight_taker *take, void *context)
{
    const struct perf_event_attr *attr = &sample->event->attr;
    uint64_t format = attr->read_format;
    if (!(attr->sample_type & PERF_SAMPLE_READ) || !(format & PERF_FORMAT_ID)) {
        take(context, sample->event, MAX(sample->sample.period, 1));
        return;
    }
    struct perf_bytes readings = sample->sample.readings;
    for (uint64_t i = 0; i < sample->sample.reading_count; i++) {
        struct perf_bytes reading =
            perf_slice(&readings, 1, readings.in.size / sample->sample.reading_count);
        uint64_t value = perf_u64(&reading);
        cursor_seek(&reading.in,
                    reading.in.size - (format & PERF_READ_HAS_LOST ? 2 : 1) * sizeof(uint64_t));
        uint64_t id = perf_u64(&reading);
        const struct perf_event *member = perf_events_find(events, id);
        /* An inherited counter is read for each thread by itself. */
        uint64_t weight = growth(weights, id, attr->inherit ? sample->tid : 0, value);
        if (member && weight)
            take(context, member, weight);
    }
}
