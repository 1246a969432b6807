#include "pmu/sampling/sampler.h"

#include "pmu/sampling/sampler_parts.h"

static void counter_free(void *counter)
{
    pmu_counter_close(counter);
    g_free(counter);
}

PmuSampler *pmu_sampler_open(const struct pmu_sampler_options *options, GError **error)
{
    g_autoptr(PmuSampler) sampler = g_new0(PmuSampler, 1);
    sampler->options = *options;
    sampler->epoll_fd = -1;
    sampler->cpus = pmu_expected_cpus();
    sampler->online = pmu_online_cpus();

    guint count = sampler->cpus->len;
    sampler->counters = g_ptr_array_new_with_free_func(counter_free);
    sampler->switches = g_ptr_array_new();
    sampler->wait_stacks = g_ptr_array_new();
    sampler->task_events = g_ptr_array_new();
    sampler->brisk_timers = g_ptr_array_new();
    sampler->minor_faults = g_ptr_array_new();
    sampler->major_faults = g_ptr_array_new();
    bool has_extras =
        options->plan->faults || (options->plan->waits && options->plan->kernel_permitted);
    sampler->rings_per_cpu = CHANNEL_EXTRAS + (size_t)has_extras;
    sampler->tally = pmu_tally_new(options->plan, options->start);
    sampler->channels = g_new0(struct channel, sampler_channel_count(sampler));
    sampler->facts.attached = g_array_new(false, false, sizeof(pid_t));
    sampler->facts.refused = g_array_new(false, false, sizeof(pid_t));
    sampler->facts.cpu_count = sampler->online->len;
    sampler->facts.cpu_limit = (uint32_t)g_array_index(sampler->cpus, int, count - 1) + 1;

    pmu_sampler_plan_inheritance(sampler);
    if (!pmu_sampler_open_rings(sampler, error) || !pmu_sampler_open_target(sampler, error))
        return NULL;
    if (options->follows_tasks)
        pmu_tally_enable_clocks(sampler->tally);
    return g_steal_pointer(&sampler);
}

void pmu_sampler_free(PmuSampler *sampler)
{
    pmu_sampler_close_rings(sampler);
    pmu_tally_free(sampler->tally);
    g_clear_pointer(&sampler->attachments, attachments_free);
    g_ptr_array_unref(sampler->switches);
    g_ptr_array_unref(sampler->wait_stacks);
    g_ptr_array_unref(sampler->task_events);
    g_ptr_array_unref(sampler->brisk_timers);
    pmu_sampler_set_anchored(sampler, false);
    g_ptr_array_unref(sampler->minor_faults);
    g_ptr_array_unref(sampler->major_faults);
    g_ptr_array_unref(sampler->counters);
    g_array_unref(sampler->cpus);
    g_array_unref(sampler->online);
    g_array_unref(sampler->facts.attached);
    g_array_unref(sampler->facts.refused);
    pair_map_clear(&sampler->copies);
    g_free(sampler->channels);
    g_free(sampler);
}

const struct pmu_sampler_facts *pmu_sampler_facts(const PmuSampler *sampler)
{
    return &sampler->facts;
}

static void note_newcomer(void *newcomers, const struct task_event *record)
{
    if (newcomers && record->kind == EVENT_FORK)
        g_array_append_val(newcomers, record->tid);
}

static void enable_all(PmuSampler *sampler)
{
    for (size_t i = 0; i < sampler_channel_count(sampler) && sampler->options.plan->timer_period_ns;
         i++)
        channel_enable(&sampler->channels[i]);
    if (!sampler->options.switches)
        pmu_sampler_stop_switches(sampler);
    pmu_tally_enable(sampler->tally);
}

void pmu_sampler_start(PmuSampler *sampler, GArray *newcomers)
{
    if (sampler->options.start != PMU_START_WHEN_TOLD)
        return;
    /* The kernel misses a copy that is being inherited just then, which would stay off for good. */
    enable_all(sampler);
    enable_all(sampler);
    pmu_sampler_drain(sampler, note_newcomer, newcomers);
    pmu_tally_restart(sampler->tally);
    sampler->options.start = PMU_START_NOW; /* for a CPU that comes later */
}

void pmu_sampler_watch(PmuSampler *sampler, int epoll_fd)
{
    sampler->epoll_fd = sampler->relay ? -1 : epoll_fd;
    if (sampler->relay)
        relay_watch(sampler->relay, epoll_fd);
    for (size_t i = 0; !sampler->relay && i < sampler_channel_count(sampler); i++)
        channel_watch(&sampler->channels[i], epoll_fd);
}

struct delivery {
    PmuSampler *sampler;
    task_event_handler *handler;
    void *context;
};

static void pass_on(void *context, const struct task_event *record)
{
    const struct delivery *to = context;
    if (record->kind != EVENT_LOST || !record->lost.samples) {
        to->handler(to->context, record);
        return;
    }
    struct task_event loss = *record;
    loss.lost.period = pmu_sampler_own_period(to->sampler, record->lost.since);
    to->handler(to->context, &loss);
    /* Where the timer tells of tasks, one of the lost samples may have been such a record. */
    loss.lost = (struct event_loss){1, record->lost.since, false};
    if (record->time >= to->sampler->timer_tells_tasks_from)
        to->handler(to->context, &loss);
}

static void admit(void *context, const struct channel *from, const struct task_event *record)
{
    PmuSampler *sampler = ((const struct delivery *)context)->sampler;
    if (!pmu_sampler_choose(sampler, from, record) ||
        (sampler->attachments && !attachments_admit(sampler->attachments, record)))
        return;
    if (!sampler->glances || !task_event_has_stacks(record)) {
        pass_on(context, record);
        return;
    }
    struct task_event with_glance = *record;
    glances_attach(sampler->glances, from, &with_glance);
    pass_on(context, &with_glance);
}

uint64_t pmu_sampler_drain(PmuSampler *sampler, task_event_handler *handler, void *context)
{
    uint64_t now = pmu_now();
    pmu_sampler_follow_cpus(sampler, now);
    if (sampler->relay)
        relay_catch_up(sampler->relay);
    channels_drain(sampler->channels, sampler_channel_count(sampler), now, admit,
                   &(struct delivery){sampler, handler, context});
    return now;
}

uint64_t pmu_sampler_finish(PmuSampler *sampler, task_event_handler *handler, void *context)
{
    pmu_tally_stop(sampler->tally);
    if (sampler->relay) /* a full spill has left records in its ring */
        pmu_sampler_drain(sampler, handler, context);
    uint64_t now = pmu_sampler_drain(sampler, handler, context);
    for (size_t i = 0; i < sampler_channel_count(sampler); i++)
        channel_report_silent_loss(&sampler->channels[i], now, pass_on,
                                   &(struct delivery){sampler, handler, context});
    for (size_t i = 0; i < sampler_channel_count(sampler); i++)
        channel_disable(&sampler->channels[i]);
    return now;
}

void pmu_sampler_stop_switches(PmuSampler *sampler)
{
    sampler->options.switches = false;
    for (guint i = 0; i < sampler->switches->len; i++)
        pmu_counter_disable(sampler->switches->pdata[i]);
}

void pmu_sampler_set_wait_stacks(PmuSampler *sampler, bool on)
{
    for (guint i = 0; i < sampler->wait_stacks->len; i++)
        (on ? pmu_counter_enable : pmu_counter_disable)(sampler->wait_stacks->pdata[i]);
}

void pmu_sampler_set_glancer(PmuSampler *sampler, const struct glancer *glancer)
{
    /* Where our own threads are recorded, each of their waits would wake them again. */
    if (glancer && !sampler->glances)
        sampler->glances = glances_start(
            glancer, sampler->channels, sampler_channel_count(sampler), sampler->rings_per_cpu,
            sampler->options.target.kind < PMU_TARGET_CGROUP, sampler->epoll_fd);
    if (sampler->glances)
        glances_switch(sampler->glances, glancer);
}

static uint64_t sum_of(const GPtrArray *counters)
{
    uint64_t sum = 0;
    for (guint i = 0; i < counters->len; i++) {
        struct pmu_count count;
        pmu_counter_read(counters->pdata[i], &count);
        sum += count.value;
    }
    return sum;
}

struct pmu_faults pmu_sampler_faults(const PmuSampler *sampler)
{
    return (struct pmu_faults){sum_of(sampler->minor_faults), sum_of(sampler->major_faults)};
}

PmuTally *pmu_sampler_tally(const PmuSampler *sampler)
{
    return sampler->tally;
}
