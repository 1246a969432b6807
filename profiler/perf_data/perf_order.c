#include "profiler/perf_data/perf_order.h"

#include "profiler/perf_data/perf_stream.h"

/* A round holds at most all the rings. Beyond this, records go out before their turn is sure. */
#define MOST_WAITING_BYTES (UINT64_C(1) << 30)

struct waiting {
    uint64_t time, position;
    struct perf_raw *raw;
};

struct perf_order {
    const PerfFile *file;
    const PerfSurvey *survey;
    PerfStream *stream;
    guint initial_given;
    uint64_t position; /* in the records, unpacked */
    uint64_t last_time_read;
    bool has_read_all;
    GArray *heap; /* of struct waiting, the earliest first */
    uint64_t waiting_bytes;
    struct perf_raw *given;
};

PerfOrder *perf_order_new(const PerfFile *file, const PerfSurvey *survey)
{
    PerfOrder *order = g_new(PerfOrder, 1);
    *order = (PerfOrder){file, survey, perf_stream_new(file), .last_time_read = survey->first_time,
                         .heap = g_array_new(false, false, sizeof(struct waiting))};
    return order;
}

void perf_order_free(PerfOrder *order)
{
    for (guint i = 0; i < order->heap->len; i++)
        g_free(g_array_index(order->heap, struct waiting, i).raw);
    g_array_unref(order->heap);
    perf_stream_free(order->stream);
    g_free(order->given);
    g_free(order);
}

static bool is_before(const struct waiting *one, const struct waiting *other)
{
    return one->time != other->time ? one->time < other->time : one->position < other->position;
}

static void push(GArray *heap, struct waiting new)
{
    guint place = g_array_append_val(heap, new)->len - 1;
    struct waiting *items = (struct waiting *)heap->data;
    for (; place > 0 && is_before(&new, &items[(place - 1) / 2]); place = (place - 1) / 2)
        items[place] = items[(place - 1) / 2];
    items[place] = new;
}

static struct waiting pop(GArray *heap)
{
    struct waiting *items = (struct waiting *)heap->data;
    struct waiting first = items[0];
    struct waiting last = items[heap->len - 1];
    guint place = 0;
    for (guint child = 1; child < heap->len; place = child, child = 2 * child + 1) {
        child += child + 1 < heap->len && is_before(&items[child + 1], &items[child]);
        if (!is_before(&items[child], &last))
            break;
        items[place] = items[child];
    }
    items[place] = last;
    g_array_set_size(heap, heap->len - 1);
    return first;
}

static size_t weight_of(const struct perf_raw *raw)
{
    return sizeof(struct waiting) + sizeof(*raw) + raw->body.in.size;
}

static bool has_one_due(const PerfOrder *order)
{
    const GArray *earliest = order->survey->earliest;
    uint64_t stretch = order->position / PERF_STRETCH_BYTES;
    return order->heap->len > 0 &&
           (stretch >= earliest->len || order->waiting_bytes > MOST_WAITING_BYTES ||
            g_array_index(order->heap, struct waiting, 0).time <=
                g_array_index(earliest, uint64_t, stretch));
}

static void read_one(PerfOrder *order, GError **error)
{
    struct perf_raw raw;
    struct perf_record record;
    order->has_read_all = !perf_stream_next(order->stream, &raw, error);
    if (order->has_read_all)
        return;
    order->position += raw.body.in.size + PERF_HEADER_BYTES;
    if (raw.type >= PERF_OWN_ATTR || !perf_record_decode(&order->file->events, &raw, &record) ||
        perf_record_is_initial(&record))
        return;
    if (record.has_time && record.time)
        order->last_time_read = record.time;
    push(order->heap,
         (struct waiting){order->last_time_read, order->position, perf_raw_copy(&raw)});
    order->waiting_bytes += weight_of(&raw);
}

bool perf_order_next(PerfOrder *order, struct perf_record *record, GError **error)
{
    const GPtrArray *initial = order->survey->initial;
    while (order->initial_given < initial->len)
        if (perf_record_decode(&order->file->events, initial->pdata[order->initial_given++],
                               record))
            return true;

    while (!order->has_read_all && !has_one_due(order))
        read_one(order, error);
    if (order->heap->len == 0 || (error && *error))
        return false;
    struct waiting next = pop(order->heap);
    g_free(order->given);
    order->given = next.raw;
    order->waiting_bytes -= weight_of(next.raw);
    perf_record_decode(&order->file->events, next.raw, record);
    record->time = next.time;
    return true;
}
