#include "profiler/perf_data/perf_record.h"

#define WORD sizeof(uint64_t)
#define BRANCH_BYTES (3 * WORD)

/* perf gives records that belong at the very end a time close to the largest number. */
#define LATEST_TIME (UINT64_C(1) << 62)

#define BEFORE_ID_IN_SAMPLE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define BEHIND_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | BEHIND_ID | PERF_SAMPLE_IDENTIFIER)

static size_t bytes_of(uint64_t fields)
{
    return (size_t)__builtin_popcountll(fields) * WORD;
}

static uint64_t word_if(struct perf_bytes *bytes, uint64_t is_there)
{
    return is_there ? perf_u64(bytes) : 0;
}

/* All events of a file agree on where the id stands, however they differ otherwise. */
static uint64_t id_of(const struct perf_event_attr *first, const struct perf_raw *raw)
{
    struct perf_bytes body = raw->body;
    uint64_t fields = first->sample_type;
    bool is_outermost = fields & PERF_SAMPLE_IDENTIFIER;
    if (!is_outermost && !(fields & PERF_SAMPLE_ID))
        return 0;
    if (raw->type == PERF_RECORD_SAMPLE)
        cursor_seek(&body.in, is_outermost ? 0 : bytes_of(fields & BEFORE_ID_IN_SAMPLE));
    else if (first->sample_id_all)
        cursor_seek(&body.in,
                    body.in.size - WORD - (is_outermost ? 0 : bytes_of(fields & BEHIND_ID)));
    else
        return 0;
    return perf_u64(&body);
}

static void read_task(struct perf_bytes *body, struct perf_record *record)
{
    record->pid = perf_u32(body);
    record->tid = perf_u32(body);
}

static void read_task_and_time(struct perf_bytes *body, uint64_t fields, struct perf_record *record)
{
    if (fields & PERF_SAMPLE_TID)
        read_task(body, record);
    record->time = word_if(body, fields & PERF_SAMPLE_TIME);
    record->has_time = fields & PERF_SAMPLE_TIME && record->time < LATEST_TIME;
}

static void read_cpu(struct perf_bytes *body, uint64_t fields, struct perf_record *record)
{
    perf_slice(body, 1, bytes_of(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    if (fields & PERF_SAMPLE_CPU) {
        uint32_t cpu = perf_u32(body);
        record->cpu = cpu == UINT32_MAX ? 0 : cpu;
        perf_u32(body);
    }
}

static void read_readings(struct perf_bytes *body, uint64_t format, struct perf_sample *sample)
{
    size_t times =
        bytes_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t each = WORD + bytes_of(format & (PERF_FORMAT_ID | PERF_READ_HAS_LOST));
    if (format & PERF_FORMAT_GROUP) {
        sample->reading_count = perf_u64(body);
        perf_slice(body, 1, times);
        sample->readings = perf_slice(body, sample->reading_count, each);
    } else {
        sample->reading_count = 1;
        sample->readings = perf_slice(body, 1, each + times);
    }
}

static void skip_branches(struct perf_bytes *body, uint64_t kinds)
{
    uint64_t count = perf_u64(body);
    word_if(body, kinds & PERF_BRANCHES_HAVE_INDEX);
    perf_slice(body, count, BRANCH_BYTES + bytes_of(kinds & PERF_BRANCHES_HAVE_COUNTERS));
}

static void read_stack(struct perf_bytes *body, struct perf_sample *sample)
{
    struct perf_bytes room = perf_slice(body, perf_u64(body), 1);
    if (room.in.size == 0)
        return;
    sample->stack = cursor_slice(&room.in, perf_u64(body));
    sample->stack_filled = sample->stack.size == room.in.size;
    body->in.overrun |= room.in.overrun;
}

/* The fields come in the order of the comment in perf_event.h, and not of their bits. */
static void read_sample(struct perf_bytes *body, struct perf_record *record)
{
    const struct perf_event_attr *attr = &record->event->attr;
    struct perf_sample *sample = &record->sample;
    uint64_t fields = attr->sample_type;
    word_if(body, fields & PERF_SAMPLE_IDENTIFIER);
    *sample = (struct perf_sample){word_if(body, fields & PERF_SAMPLE_IP)};
    read_task_and_time(body, fields, record);
    word_if(body, fields & PERF_SAMPLE_ADDR);
    read_cpu(body, fields, record);
    sample->period = fields & PERF_SAMPLE_PERIOD ? perf_u64(body) : attr->sample_period;
    if (fields & PERF_SAMPLE_READ)
        read_readings(body, attr->read_format, sample);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = perf_slice(body, perf_u64(body), WORD);
    if (fields & PERF_SAMPLE_RAW)
        perf_slice(body, perf_u32(body), 1);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, attr->branch_sample_type);
    sample->register_abi = word_if(body, fields & PERF_SAMPLE_REGS_USER);
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = perf_slice(body, 1, bytes_of(attr->sample_regs_user));
    if (fields & PERF_SAMPLE_STACK_USER)
        read_stack(body, sample);
}

static void read_mapping(struct perf_bytes *body, struct perf_record *record)
{
    struct event_mapping *mmap = &record->mmap;
    read_task(body, record);
    *mmap = (struct event_mapping){.is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA};
    mmap->start = perf_u64(body);
    mmap->size = perf_u64(body);
    mmap->size = MIN(mmap->size, UINT64_MAX - mmap->start);
    mmap->file_offset = perf_u64(body);
    if (record->type == PERF_RECORD_MMAP2) {
        struct perf_bytes identity = perf_slice(body, 3, WORD);
        perf_u64(body); /* protection and flags */
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            size_t size = cursor_u32(&identity.in) & UINT8_MAX;
            mmap->build_id = cursor_take(&identity.in, PERF_BUILD_ID_ROOM);
            mmap->build_id_size = MIN(size, PERF_BUILD_ID_ROOM);
        } else {
            perf_u64(&identity); /* the device */
            mmap->inode = perf_u64(&identity);
            record->generation = (uint32_t)perf_u64(&identity);
        }
    }
    mmap->path = cursor_str(&body->in);
}

/* False for a type that we do not use. */
static bool read_own_fields(struct perf_bytes *body, struct perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_mapping(body, record);
        return true;
    case PERF_RECORD_COMM:
        read_task(body, record);
        record->name = cursor_str(&body->in);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = perf_u32(body);
        record->parent.pid = perf_u32(body);
        record->tid = perf_u32(body);
        record->parent.tid = perf_u32(body);
        return true;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        word_if(body, record->type == PERF_RECORD_LOST);
        record->lost = perf_u64(body);
        return true;
    case PERF_DEFERRED_CHAIN:
        record->deferred.cookie = perf_u64(body);
        record->deferred.chain = perf_slice(body, perf_u64(body), WORD);
        return true;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return true;
    default:
        return false;
    }
}

/* Where a record names a task of its own, that is not always the one that was running. */
static void read_trailer(struct perf_bytes body, struct perf_record *record)
{
    uint64_t fields = record->event->attr.sample_type & TRAILER_FIELDS;
    if (!record->event->attr.sample_id_all || cursor_left(&body.in) < bytes_of(fields))
        return;
    struct perf_record own = *record;
    cursor_seek(&body.in, body.in.size - bytes_of(fields));
    read_task_and_time(&body, fields, record);
    read_cpu(&body, fields, record);
    if (perf_record_is_mapping(record) || record->type == PERF_RECORD_COMM ||
        record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
        record->pid = own.pid;
        record->tid = own.tid;
    }
}

bool perf_record_decode(const struct perf_events *events, const struct perf_raw *raw,
                        struct perf_record *record)
{
    *record = (struct perf_record){raw->type, raw->misc, .pid = PERF_NO_TASK, .tid = PERF_NO_TASK};
    if (raw->type >= PERF_OWN_ATTR)
        return true;
    if (events->all->len > 0) {
        record->id = id_of(&perf_events_at(events, 0)->attr, raw);
        record->event = perf_events_find(events, record->id);
    }
    struct perf_bytes body = raw->body;
    if (raw->type == PERF_RECORD_SAMPLE && record->event)
        read_sample(&body, record);
    else if (read_own_fields(&body, record) && record->event)
        read_trailer(body, record);
    return !body.in.overrun;
}

bool perf_record_is_initial(const struct perf_record *record)
{
    return record->has_time && record->time == 0 &&
           (perf_record_is_mapping(record) || record->type == PERF_RECORD_COMM ||
            record->type == PERF_RECORD_FORK);
}
