/* The events of a sampler, and where each is opened. */
#include <errno.h>

#include "base/time_units.h"
#include "pmu/planning/periods.h"
#include "pmu/refusal.h"
#include "pmu/sampling/sampler_parts.h"

#define CPU_CHECK_INTERVAL (50 * MS)

static struct perf_event_attr software_event(const PmuSampler *sampler, uint64_t config)
{
    return pmu_plan_software_attr(sampler->options.plan, config, sampler->options.start);
}

/*
 * Nothing here may keep the kernel from swapping the events of two related tasks when it switches
 * between them. Stopping one's timer and starting the other's would double the cost of a switch.
 */
static struct perf_event_attr timer_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_CPU_CLOCK);
    attr.exclude_idle = !sampler->options.samples_idle;
    attr.sample_type |= sampler->options.samples_idle ? PERF_SAMPLE_CALLCHAIN : 0;
    attr.exclude_callchain_user = 1;
    attr.sample_period = sampler->options.plan->timer_period_ns;
    if (sampler->options.plan->timer_stacks)
        pmu_attr_add_stacks(&attr);
    return attr;
}

static struct perf_event_attr brisk_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = timer_event(sampler);
    attr.sample_period = PMU_BRISK_PERIOD_NS;
    attr.disabled = 1;
    attr.enable_on_exec = 0;
    return attr;
}

static struct perf_event_attr telling_of_tasks(const PmuSampler *sampler,
                                               struct perf_event_attr attr)
{
    attr.mmap = attr.mmap2 = 1;
    attr.build_id = sampler->options.plan->timer_period_ns != 0;
    attr.comm = attr.comm_exec = attr.task = 1;
    attr.mmap_data = sampler->options.plan->faults;
    return attr;
}

static struct perf_event_attr tasks_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_DUMMY);
    attr.disabled &= !sampler->options.follows_tasks && !sampler->attachments;
    return telling_of_tasks(sampler, attr);
}

struct destination {
    struct channel *channel;
    const struct pmu_backend *backend;
};

static int open_planned(void *context, struct pmu_counter *counter, struct perf_event_attr attr,
                        struct pmu_scope scope, size_t index)
{
    const struct destination *to = context;
    return channel_open(to->channel, counter, to->backend, attr, scope,
                        (struct channel_source){(uint32_t)index + 1});
}

int pmu_sampler_open_on(PmuSampler *sampler, struct channel *channel, struct perf_event_attr attr,
                        struct pmu_scope scope, struct channel_source source, GPtrArray *list)
{
    struct pmu_counter *counter = g_new0(struct pmu_counter, 1);
    g_ptr_array_add(sampler->counters, counter);
    if (list)
        g_ptr_array_add(list, counter);
    scope.cpu = (int)channel->cpu;
    return channel_open(channel, counter, sampler->options.plan->backend, attr, scope, source);
}

static int open_plain(PmuSampler *sampler, struct channel *channel, struct perf_event_attr attr,
                      struct pmu_scope scope, GPtrArray *list)
{
    return pmu_sampler_open_on(sampler, channel, attr, scope, (struct channel_source){0}, list);
}

/* Samples every occurrence, and adds the counter to `list` unless that is NULL. */
static int open_traced(PmuSampler *sampler, struct channel *channel, struct pmu_scope scope,
                       enum task_event_kind kind, GPtrArray *list)
{
    const PmuPlan *plan = sampler->options.plan;
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_CONTEXT_SWITCHES);
    attr.sample_period = 1;
    if (kind == EVENT_WAKE) {
        attr.type = PERF_TYPE_TRACEPOINT;
        attr.config = plan->waking.id;
        attr.sample_type |= PERF_SAMPLE_RAW;
    } else if (kind == EVENT_FAULT) {
        attr.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        attr.sample_type |= PERF_SAMPLE_ADDR;
    }
    if (channel->role == CHANNEL_EXTRAS)
        pmu_attr_add_stacks(&attr);
    return pmu_sampler_open_on(sampler, channel, attr, scope,
                               (struct channel_source){0, kind, plan->waking.tid_offset}, list);
}

static int open_extras(PmuSampler *sampler, struct channel *rings, struct pmu_scope scope)
{
    const PmuPlan *plan = sampler->options.plan;
    bool wakers = plan->waits && !plan->waking.problem;
    int failure = 0;
    if (plan->waits && plan->kernel_permitted)
        failure =
            open_traced(sampler, rings + CHANNEL_EXTRAS, scope, EVENT_BLOCK, sampler->wait_stacks);
    if (!failure && wakers)
        failure =
            open_traced(sampler, rings + CHANNEL_EXTRAS, scope, EVENT_WAKE, sampler->wait_stacks);
    if (!failure && wakers)
        failure = open_traced(sampler, rings + CHANNEL_TASKS, scope, EVENT_WAKE, NULL);
    if (failure || !plan->faults)
        return failure;

    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_PAGE_FAULTS_MIN);
    failure = open_plain(sampler, rings + CHANNEL_EXTRAS, attr, scope, sampler->minor_faults);
    return failure ? failure
                   : open_traced(sampler, rings + CHANNEL_EXTRAS, scope, EVENT_FAULT,
                                 sampler->major_faults);
}

static int open_sampled(PmuSampler *sampler, struct channel *large, struct pmu_scope scope)
{
    scope.cpu = (int)large->cpu;
    const struct pmu_inheritance *inheritance = &sampler->facts.inheritance;
    struct perf_event_attr timer = timer_event(sampler);
    int failure =
        open_plain(sampler, large, inheritance->may_drop ? telling_of_tasks(sampler, timer) : timer,
                   scope, NULL);
    if (!failure && inheritance->brisk)
        failure = pmu_sampler_open_on(sampler, large, brisk_event(sampler), scope,
                                      (struct channel_source){.own_period = PMU_BRISK_PERIOD_NS},
                                      sampler->brisk_timers);
    if (!failure)
        failure = open_extras(sampler, large, scope);
    if (!failure)
        failure = pmu_tally_open_cpu(sampler->tally, scope, open_planned,
                                     &(struct destination){large, sampler->options.plan->backend});
    /* A hybrid CPU's driver learns of a core only when that comes online. */
    return failure == ENOENT && !pmu_cpu_list_has(sampler->online, scope.cpu) ? 0 : failure;
}

static int open_on_task_rings(PmuSampler *sampler, struct perf_event_attr attr,
                              struct pmu_scope scope, GPtrArray *list)
{
    int failure = 0;
    for (size_t i = CHANNEL_TASKS; i < sampler_channel_count(sampler) && !failure;
         i += sampler->rings_per_cpu)
        failure = open_plain(sampler, &sampler->channels[i], attr, scope, list);
    return failure;
}

static struct perf_event_attr switches_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_DUMMY);
    attr.context_switch = 1;
    attr.disabled &= !sampler->attachments;
    return attr;
}

/* The task events come first and the switch events last: see attach.h. */
static int open_thread(void *context, pid_t tid)
{
    PmuSampler *sampler = context;
    const struct pmu_scope scope = {tid, -1};
    const struct pmu_inheritance *inheritance = &sampler->facts.inheritance;
    bool samples = sampler->options.plan->timer_period_ns;
    int failure = open_on_task_rings(sampler, tasks_event(sampler), scope, sampler->task_events);
    for (size_t i = 0; samples && i < sampler_channel_count(sampler) && !failure;
         i += sampler->rings_per_cpu)
        failure = open_sampled(sampler, &sampler->channels[i], scope);
    if (!failure && samples && (inheritance->may_drop || inheritance->is_crowded))
        failure = pmu_tally_add_spares(sampler->tally, scope);
    if (!failure)
        failure = (samples ? pmu_tally_add_clock : pmu_tally_count)(sampler->tally, scope);

    bool needs_switches = sampler->options.switches || sampler->attachments;
    return failure || !needs_switches
               ? failure
               : open_on_task_rings(sampler, switches_event(sampler), scope, sampler->switches);
}

/* For a cgroup or the whole system. */
static int open_cpu(PmuSampler *sampler, struct channel *rings)
{
    const struct pmu_target *target = &sampler->options.target;
    bool is_cgroup = target->kind == PMU_TARGET_CGROUP;
    const struct pmu_scope scope = {is_cgroup ? target->cgroup_fd : -1, (int)rings->cpu,
                                    .is_cgroup = is_cgroup};
    if (!sampler->options.plan->timer_period_ns)
        return pmu_tally_count(sampler->tally, scope);

    int failure = open_plain(sampler, rings + CHANNEL_TASKS, tasks_event(sampler), scope, NULL);
    if (!failure)
        failure = open_sampled(sampler, rings, scope);
    if (!failure)
        failure = pmu_tally_add_clock(sampler->tally, scope);
    return failure || !sampler->options.switches
               ? failure
               : open_plain(sampler, rings + CHANNEL_TASKS, switches_event(sampler), scope,
                            sampler->switches);
}

/* Those that are online, and not in `before`, which may be NULL. */
static int open_new_cpus(PmuSampler *sampler, const GArray *before)
{
    int failure = 0;
    for (size_t i = 0; i < sampler_channel_count(sampler) && !failure;
         i += sampler->rings_per_cpu) {
        int cpu = (int)sampler->channels[i].cpu;
        if (pmu_cpu_list_has(sampler->online, cpu) && !(before && pmu_cpu_list_has(before, cpu)))
            failure = open_cpu(sampler, &sampler->channels[i]);
    }
    return failure;
}

void pmu_sampler_follow_cpus(PmuSampler *sampler, uint64_t now)
{
    if (sampler->options.target.kind < PMU_TARGET_CGROUP ||
        sampler->options.start != PMU_START_NOW || now - sampler->cpus_checked < CPU_CHECK_INTERVAL)
        return;
    g_autoptr(GArray) before = sampler->online;
    sampler->online = pmu_online_cpus();
    sampler->cpus_checked = now;
    /* Each of their threads is bound to a CPU. They start again when they are next asked for. */
    if (before->len != sampler->online->len ||
        memcmp(before->data, sampler->online->data, before->len * sizeof(int)) != 0)
        g_clear_pointer(&sampler->glances, glances_stop);
    open_new_cpus(sampler, before);
}

static void close_thread(void *context, pid_t tid)
{
    PmuSampler *sampler = context;
    for (guint i = 0; i < sampler->counters->len; i++)
        if (((struct pmu_counter *)sampler->counters->pdata[i])->pid == tid)
            pmu_counter_close(sampler->counters->pdata[i]);
    pmu_tally_close_thread(sampler->tally, tid);
}

static void ignore(void *context, const struct task_event *record)
{
}

static void observe(void *sampler)
{
    pmu_sampler_drain(sampler, ignore, NULL);
}

bool pmu_sampler_open_target(PmuSampler *sampler, GError **error)
{
    const struct pmu_target *target = &sampler->options.target;
    pid_t pid = target->child;
    int failure;
    if (target->kind == PMU_TARGET_CHILD) {
        failure = open_thread(sampler, pid);
    } else if (target->kind == PMU_TARGET_PROCESSES) {
        sampler->attachments = attachments_new();
        failure =
            attachments_open(sampler->attachments, target,
                             &(struct attach_steps){open_thread, close_thread, observe, sampler},
                             sampler->facts.attached, sampler->facts.refused, &pid);
    } else {
        failure = open_new_cpus(sampler, NULL);
    }
    return !failure || pmu_fail_on_target(failure, target->kind, pid, error);
}
