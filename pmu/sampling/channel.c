#include "pmu/sampling/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

struct member {
    struct pmu_counter *counter;
    uint64_t id;
    uint32_t source, attachment;
    struct pmu_layout layout;
    uint32_t own_period;
};

static struct member *member_at(const struct channel *channel, guint index)
{
    return &g_array_index(channel->members, struct member, index);
}

void channel_init(struct channel *channel, uint32_t cpu, size_t size, enum channel_role role)
{
    *channel = (struct channel){.cpu = cpu,
                                .size = size,
                                .role = role,
                                .members = g_array_new(false, false, sizeof(struct member)),
                                .member_ids = g_hash_table_new(NULL, NULL),
                                .last_time = pmu_now()};
}

int channel_open(struct channel *channel, struct pmu_counter *counter,
                 const struct pmu_backend *backend, struct perf_event_attr attr,
                 struct pmu_scope scope, struct channel_source source)
{
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)(channel->size / 4);
    int failure = pmu_counter_open(counter, backend, &attr, scope);
    if (failure)
        return failure;

    struct member member = {counter,
                            0,
                            source.number,
                            (uint32_t)scope.pid,
                            {attr.sample_type & PERF_SAMPLE_STACK_USER, source.kind,
                             source.woken_offset, attr.sample_type & PERF_SAMPLE_CALLCHAIN,
                             attr.sample_type & PERF_SAMPLE_REGS_USER},
                            source.own_period};
    ioctl(counter->fd, PERF_EVENT_IOC_ID, &member.id);
    g_hash_table_insert(channel->member_ids, GSIZE_TO_POINTER(member.id),
                        GUINT_TO_POINTER(channel->members->len));
    g_array_append_val(channel->members, member);
    if (channel->members->len > 1)
        return ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, member_at(channel, 0)->counter->fd)
                   ? errno
                   : 0;

    failure = ring_map(&channel->ring, counter->fd, channel->size);
    channel->map_failed = failure == EPERM || failure == ENOMEM;
    return failure;
}

void channel_close(struct channel *channel)
{
    ring_unmap(&channel->ring);
    ring_unmap(&channel->spill);
    for (guint i = 0; channel->members && i < channel->members->len; i++)
        pmu_counter_close(member_at(channel, i)->counter);
    g_clear_pointer(&channel->members, g_array_unref);
    g_clear_pointer(&channel->member_ids, g_hash_table_unref);
}

void channel_watch(const struct channel *channel, int epoll_fd)
{
    /* Edge-triggered, because the hang-up after the last task's exit never goes away. */
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, member_at(channel, 0)->counter->fd, &event);
}

void channel_unwatch(const struct channel *channel, int epoll_fd)
{
    epoll_ctl(epoll_fd, EPOLL_CTL_DEL, member_at(channel, 0)->counter->fd, NULL);
}

bool channel_is_filling(const struct channel *channel)
{
    const struct perf_event_mmap_page *control = channel->ring.control;
    return __atomic_load_n(&control->data_head, __ATOMIC_RELAXED) -
               __atomic_load_n(&control->data_tail, __ATOMIC_RELAXED) >=
           channel->size / 4;
}

void channel_enable(struct channel *channel)
{
    for (guint i = 0; i < channel->members->len; i++)
        if (!member_at(channel, i)->own_period)
            pmu_counter_enable(member_at(channel, i)->counter);
}

void channel_disable(struct channel *channel)
{
    for (guint i = 0; i < channel->members->len; i++)
        pmu_counter_disable(member_at(channel, i)->counter);
}

static void complete_loss(struct channel *channel, struct task_event *record)
{
    record->lost.since = MIN(channel->last_time, record->time);
    record->lost.samples = channel->role == CHANNEL_SAMPLES;
    channel->lost_reported += record->lost.count;
}

void channel_report_silent_loss(struct channel *channel, uint64_t now, task_event_handler *handler,
                                void *context)
{
    uint64_t lost = 0;
    for (guint i = 0; i < channel->members->len; i++) {
        struct pmu_count count;
        pmu_counter_read(member_at(channel, i)->counter, &count);
        lost += count.lost;
    }
    if (lost <= channel->lost_reported || channel->role == CHANNEL_EXTRAS)
        return;

    struct task_event record = {.kind = EVENT_LOST,
                                .time = now,
                                .cpu = channel->cpu,
                                .lost = {.count = lost - channel->lost_reported}};
    complete_loss(channel, &record);
    handler(context, &record);
}

static const struct member *member_with_id(const struct channel *channel, uint64_t id)
{
    return member_at(
        channel, GPOINTER_TO_UINT(g_hash_table_lookup(channel->member_ids, GSIZE_TO_POINTER(id))));
}

void channel_signal_stacks(const struct channel *channel, pid_t tid)
{
    for (guint i = 0; i < channel->members->len; i++) {
        const struct member *member = member_at(channel, i);
        if (member->layout.has_stacks) {
            fcntl(member->counter->fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid});
            fcntl(member->counter->fd, F_SETFL, tid ? O_ASYNC : 0);
        }
    }
}

bool channel_overhear(const struct channel *channel, uint64_t *position, void *scratch,
                      struct task_event *sample)
{
    for (const struct perf_event_header *record;
         (record = ring_overhear(&channel->ring, position, scratch));) {
        struct pmu_layout layout = member_with_id(channel, pmu_record_event_id(record))->layout;
        if (record->type == PERF_RECORD_SAMPLE && layout.has_stacks &&
            pmu_record_decode(record, layout, sample))
            return true;
    }
    return false;
}

static struct ring *ring_to_read(struct channel *channel)
{
    return channel->spill.control ? &channel->spill : &channel->ring;
}

static void deliver(struct channel *channel, channel_handler *handler, void *context)
{
    const struct member *member = member_with_id(channel, pmu_record_event_id(channel->next));
    struct task_event record;
    if (pmu_record_decode(channel->next, member->layout, &record) &&
        (record.kind != EVENT_LOST || channel->role != CHANNEL_EXTRAS)) {
        record.cpu = channel->cpu;
        record.source = member->source;
        record.attachment = member->attachment;
        if (record.kind == EVENT_LOST)
            complete_loss(channel, &record);
        else if (record.kind == EVENT_SAMPLE)
            record.sample.period = member->own_period;
        channel->last_time = record.time;
        handler(context, channel, &record);
    }
    ring_consume(ring_to_read(channel), channel->next);
}

static bool has_record_until(struct channel *channel, uint64_t until)
{
    channel->next = ring_peek(ring_to_read(channel));
    if (channel->next)
        channel->next_time = pmu_record_time(channel->next);
    return channel->next && channel->next_time <= until;
}

void channels_drain(struct channel *channels, size_t count, uint64_t until,
                    channel_handler *handler, void *context)
{
    g_autofree struct channel **ready = g_new(struct channel *, count);
    size_t ready_count = 0;
    for (size_t i = 0; i < count; i++) {
        ring_refresh(ring_to_read(&channels[i]));
        if (has_record_until(&channels[i], until))
            ready[ready_count++] = &channels[i];
    }

    while (ready_count > 0) {
        size_t oldest = 0;
        for (size_t i = 1; i < ready_count; i++)
            if (ready[i]->next_time < ready[oldest]->next_time)
                oldest = i;
        deliver(ready[oldest], handler, context);
        if (!has_record_until(ready[oldest], until))
            ready[oldest] = ready[--ready_count];
    }
}
