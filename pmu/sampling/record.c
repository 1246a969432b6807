#include "pmu/sampling/record.h"

#include <glib.h>
#include <string.h>

enum {
    TRAILER_WORDS = 3, /* behind all but samples: pid and tid, time, event id */
    BUILD_ID_ROOM = 20,
    TRACE_FLAGS_INTERRUPT = 0x08 | 0x10 | 0x40, /* hard, soft, or not maskable */
};

/* Records consist of 8-byte words. A read past the end yields 0 and is remembered. */
struct words {
    const uint64_t *next, *end;
    bool overrun;
};

static struct words body_of(const struct perf_event_header *raw)
{
    const uint64_t *start = (const void *)raw;
    return (struct words){start + 1, start + raw->size / 8, false};
}

static const uint64_t *take(struct words *words, uint64_t count)
{
    words->overrun |= count > (uint64_t)(words->end - words->next);
    if (words->overrun)
        return NULL;
    words->next += count;
    return words->next - count;
}

static uint64_t word(struct words *words)
{
    const uint64_t *place = take(words, 1);
    return place ? *place : 0;
}

static void pair(struct words *words, uint32_t *first, uint32_t *second)
{
    uint64_t both = word(words);
    *first = (uint32_t)both;
    *second = (uint32_t)(both >> 32);
}

static const char *text(struct words *words)
{
    words->overrun |= !memchr(words->next, 0, (size_t)(words->end - words->next) * 8);
    return (const char *)words->next;
}

static uint64_t common_field(const struct perf_event_header *raw, size_t in_sample, size_t from_end)
{
    struct words body = body_of(raw);
    size_t count = (size_t)(body.end - body.next);
    if (raw->type == PERF_RECORD_SAMPLE)
        return in_sample < count ? body.next[in_sample] : 0;
    return from_end <= count ? body.next[count - from_end] : 0;
}

uint64_t pmu_record_time(const struct perf_event_header *raw)
{
    return common_field(raw, 3, 2);
}

uint64_t pmu_record_event_id(const struct perf_event_header *raw)
{
    return common_field(raw, 0, 1);
}

/* A chain has a part for the kernel and one for the user, each behind a word that says which. */
static size_t find_part(const uint64_t *chain, size_t depth, uint64_t context,
                        const uint64_t **part)
{
    size_t start = 0;
    while (start < depth && chain[start] != context)
        start++;
    size_t end = ++start;
    while (end < depth && chain[end] < PERF_CONTEXT_MAX)
        end++;
    *part = end > start ? chain + start : NULL;
    return end - start;
}

static void decode_chain(struct words *in, struct event_sample *sample)
{
    uint64_t depth = word(in);
    const uint64_t *chain = take(in, depth);
    if (!chain)
        return;
    sample->kernel_depth = find_part(chain, depth, PERF_CONTEXT_KERNEL, &sample->kernel_frames);
    sample->user_chain_depth = find_part(chain, depth, PERF_CONTEXT_USER, &sample->user_chain);
}

/* A size of 4 bytes, and then the tracepoint's fields, of which the third byte holds flags. */
static void decode_waking(struct words *in, uint16_t woken_offset, struct event_sample *sample)
{
    const uint8_t *fields = (const uint8_t *)in->next + 4;
    uint32_t size = (uint32_t)word(in);
    in->overrun |= size < woken_offset + sizeof(sample->woken_tid);
    if (!take(in, ((uint64_t)size + 3) / 8))
        return;
    memcpy(&sample->woken_tid, fields + woken_offset, sizeof(sample->woken_tid));
    sample->in_interrupt = fields[2] & TRACE_FLAGS_INTERRUPT;
}

static void decode_registers(struct words *in, struct event_sample *sample)
{
    uint64_t abi = word(in);
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
        sample->user = abi == PERF_SAMPLE_REGS_ABI_32 ? EVENT_USER_32_BIT : EVENT_USER_64_BIT;
        for (unsigned i = 0; i < pmu_arch.register_count; i++)
            sample->registers[pmu_arch.dwarf_number[i]] = word(in);
    }
}

static void decode_stack(struct words *in, struct event_sample *sample)
{
    uint64_t room = word(in);
    if (room > 0) {
        sample->stack = (const uint8_t *)take(in, room / 8);
        sample->stack_size = word(in);
        sample->stack_filled = sample->stack_size == room;
        in->overrun |= room % 8 || sample->stack_size > room;
    }
}

static bool decode_sample(const struct perf_event_header *raw, struct pmu_layout layout,
                          struct task_event *record)
{
    struct words in = body_of(raw);
    record->kind = layout.kind;
    take(&in, 1); /* event id */
    record->sample = (struct event_sample){
        .address = word(&in),
        .in_kernel = (raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        .has_stacks = layout.has_stacks,
    };
    pair(&in, &record->pid, &record->tid);
    record->time = word(&in);
    if (layout.kind == EVENT_FAULT)
        record->sample.fault_address = word(&in);
    if (layout.has_stacks || layout.has_kernel_frames)
        decode_chain(&in, &record->sample);
    if (layout.kind == EVENT_WAKE)
        decode_waking(&in, layout.woken_offset, &record->sample);
    if (layout.has_stacks || layout.has_registers)
        decode_registers(&in, &record->sample);
    if (layout.has_stacks)
        decode_stack(&in, &record->sample);
    return !in.overrun;
}

static void decode_mmap(struct words *in, uint16_t misc, struct event_mapping *mmap)
{
    *mmap = (struct event_mapping){.is_data = misc & PERF_RECORD_MISC_MMAP_DATA};
    mmap->start = word(in);
    mmap->size = word(in);
    mmap->file_offset = word(in);
    const uint64_t *identity = take(in, 3);
    take(in, 1); /* protection and flags */
    mmap->path = text(in);

    if (identity && misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const uint8_t *bytes = (const uint8_t *)identity;
        mmap->build_id_size = MIN(bytes[0], BUILD_ID_ROOM);
        mmap->build_id = bytes + 4;
    } else if (identity) {
        mmap->inode = identity[1];
    }
}

bool pmu_record_decode(const struct perf_event_header *raw, struct pmu_layout layout,
                       struct task_event *record)
{
    if (raw->type == PERF_RECORD_SAMPLE)
        return decode_sample(raw, layout, record);

    struct words in = body_of(raw);
    if (in.end - in.next < TRAILER_WORDS)
        return false;
    struct words trailer = {in.end - TRAILER_WORDS, in.end, false};
    in.end = trailer.next;
    pair(&trailer, &record->pid, &record->tid);
    record->time = word(&trailer);

    switch (raw->type) {
    case PERF_RECORD_MMAP2:
        record->kind = EVENT_MMAP;
        pair(&in, &record->pid, &record->tid);
        decode_mmap(&in, raw->misc, &record->mmap);
        break;
    case PERF_RECORD_COMM:
        record->kind = raw->misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_NAME;
        pair(&in, &record->pid, &record->tid);
        record->name = text(&in);
        record->command_line = NULL;
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->kind = raw->type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
        pair(&in, &record->pid, &record->parent.pid);
        pair(&in, &record->tid, &record->parent.tid);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->kind = raw->misc & PERF_RECORD_MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;
        record->preempted = raw->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        break;
    case PERF_RECORD_LOST:
        record->kind = EVENT_LOST;
        take(&in, 1); /* event id */
        record->lost = (struct event_loss){.count = word(&in)};
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        record->kind = raw->type == PERF_RECORD_THROTTLE ? EVENT_THROTTLE : EVENT_UNTHROTTLE;
        break;
    default:
        return false;
    }
    return !in.overrun;
}
