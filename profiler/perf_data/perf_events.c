#include "profiler/perf_data/perf_events.h"

enum {
    FLAGS_AT = 40,
    UPDATE_OF_NAME = 2,
};

static void event_free(void *event)
{
    g_free(((struct perf_event *)event)->name);
    g_free(event);
}

void perf_events_init(struct perf_events *events)
{
    *events = (struct perf_events){g_ptr_array_new_with_free_func(event_free),
                                   g_hash_table_new(NULL, NULL)};
}

void perf_events_clear(struct perf_events *events)
{
    g_ptr_array_unref(events->all);
    g_hash_table_unref(events->by_id);
}

/* A big-endian machine fills each byte of a bit field from the top. */
static uint64_t mirror_bytes(uint64_t flags)
{
    uint64_t mirrored = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        mirrored |= (flags >> bit & 1) << (bit ^ 7);
    return mirrored;
}

static struct perf_event_attr read_attr(struct perf_bytes bytes)
{
    struct perf_event_attr attr = {0};
    attr.type = perf_u32(&bytes);
    attr.size = perf_u32(&bytes);
    attr.config = perf_u64(&bytes);
    attr.sample_period = perf_u64(&bytes);
    attr.sample_type = perf_u64(&bytes);
    attr.read_format = perf_u64(&bytes);
    uint64_t flags = cursor_u64(&bytes.in);
    flags = bytes.is_swapped ? mirror_bytes(flags) : flags;
    memcpy((char *)&attr + FLAGS_AT, &flags, sizeof(flags));
    cursor_seek(&bytes.in, offsetof(struct perf_event_attr, branch_sample_type));
    attr.branch_sample_type = perf_u64(&bytes);
    attr.sample_regs_user = perf_u64(&bytes);
    attr.sample_stack_user = perf_u32(&bytes);
    cursor_seek(&bytes.in, offsetof(struct perf_event_attr, sample_max_stack));
    attr.sample_max_stack = perf_u16(&bytes);
    return attr;
}

bool perf_events_add(struct perf_events *events, struct perf_bytes attr, struct perf_bytes ids,
                     GError **error)
{
    if (cursor_left(&attr.in) < PERF_ATTR_SIZE_VER0) {
        g_set_error(error, PERF_DATA_ERROR, 0, "is damaged: an event's description is too short");
        return false;
    }
    if (events->all->len == PERF_MOST_EVENTS) {
        g_set_error(error, PERF_DATA_ERROR, 0, "has more events than the limit of %d",
                    PERF_MOST_EVENTS);
        return false;
    }
    struct perf_event *event = g_new(struct perf_event, 1);
    *event = (struct perf_event){read_attr(attr), events->all->len};
    g_ptr_array_add(events->all, event);
    while (cursor_left(&ids.in) >= sizeof(uint64_t))
        g_hash_table_insert(events->by_id, GSIZE_TO_POINTER(perf_u64(&ids)), event);
    return true;
}

/* Takes `name`. */
static void give_name(struct perf_event *event, char *name)
{
    if (event && *name) {
        g_free(event->name);
        event->name = g_steal_pointer(&name);
    }
    g_free(name);
}

void perf_events_read_names(struct perf_events *events, struct perf_bytes feature)
{
    uint32_t count = perf_u32(&feature);
    uint32_t attr_bytes = perf_u32(&feature);
    for (uint32_t i = 0; i < MIN(count, events->all->len) && perf_has_more(&feature); i++) {
        perf_slice(&feature, 1, attr_bytes);
        uint32_t id_count = perf_u32(&feature);
        char *name = perf_string(&feature);
        struct perf_bytes ids = perf_slice(&feature, id_count, sizeof(uint64_t));
        struct perf_event *event =
            g_hash_table_lookup(events->by_id, GSIZE_TO_POINTER(perf_u64(&ids)));
        give_name(event ? event : perf_events_at(events, i), name);
    }
}

void perf_events_read_update(struct perf_events *events, struct perf_bytes update)
{
    uint64_t subject = perf_u64(&update);
    uint64_t id = perf_u64(&update);
    if (subject == UPDATE_OF_NAME)
        give_name(g_hash_table_lookup(events->by_id, GSIZE_TO_POINTER(id)),
                  g_utf8_make_valid(cursor_str(&update.in), -1));
}

const struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id)
{
    if (events->all->len == 1 || (id == 0 && events->all->len > 0))
        return perf_events_at(events, 0);
    return g_hash_table_lookup(events->by_id, GSIZE_TO_POINTER(id));
}
