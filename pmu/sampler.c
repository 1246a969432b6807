#include "pmu/sampler.h"

#include <errno.h>
#include <sys/resource.h>

#include "pmu/attach.h"
#include "pmu/channel.h"
#include "pmu/refusal.h"

#define KB ((size_t)1024)
#define STACK_RING_BYTES (4096 * KB) /* 64 samples */
#define SMALL_RING_BYTES (512 * KB)
#define SMALLEST_RING_BYTES (128 * KB)
#define RING_BUDGET_BYTES (256 * KB * KB)

struct pmu_sampler {
    struct pmu_sampler_options options;
    struct pmu_sampler_facts facts;
    PmuTally *tally;
    Attachments *attachments; /* NULL unless the target is running processes */
    GArray *cpus;
    GPtrArray *counters;                                             /* all but the tally's */
    GPtrArray *switches, *wait_stacks, *minor_faults, *major_faults; /* some of those */
    size_t rings_per_cpu;
    struct channel *channels; /* for each CPU, one of each role */
};

size_t pmu_wanted_ring_bytes(uint32_t ring_count, bool stacks)
{
    size_t size = stacks ? STACK_RING_BYTES : SMALL_RING_BYTES;
    while (size > SMALL_RING_BYTES && size * ring_count > RING_BUDGET_BYTES)
        size /= 2;
    return size;
}

static struct perf_event_attr software_event(const PmuSampler *sampler, uint64_t config)
{
    return pmu_plan_software_attr(sampler->options.plan, config, sampler->options.start);
}

static struct perf_event_attr timer_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_CPU_CLOCK);
    attr.exclude_idle = 1;
    attr.sample_period = sampler->options.plan->timer_period_ns;
    /*
     * When it switches between a parent and its child, the kernel swaps their events to save work,
     * and the parent's part-used period then dies with the child. This flag, which Linux 6.12 and
     * later accept here, forbids the swap. The values themselves are not used.
     */
    attr.sample_type |= PERF_SAMPLE_READ;
    if (sampler->options.plan->timer_stacks)
        pmu_attr_add_stacks(&attr);
    return attr;
}

static struct perf_event_attr tasks_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_DUMMY);
    attr.mmap = attr.mmap2 = attr.build_id = 1;
    attr.comm = attr.comm_exec = attr.task = 1;
    attr.mmap_data = sampler->options.plan->faults;
    return attr;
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

static size_t channel_count(const PmuSampler *sampler)
{
    return sampler->cpus->len * sampler->rings_per_cpu;
}

static void counter_free(void *counter)
{
    pmu_counter_close(counter);
    g_free(counter);
}

static struct pmu_counter *new_counter(PmuSampler *sampler)
{
    struct pmu_counter *counter = g_new0(struct pmu_counter, 1);
    g_ptr_array_add(sampler->counters, counter);
    return counter;
}

static int open_on(PmuSampler *sampler, struct channel *channel, struct perf_event_attr attr,
                   struct pmu_scope scope)
{
    struct pmu_counter *counter = new_counter(sampler);
    scope.cpu = (int)channel->cpu;
    int failure = channel_open(channel, counter, sampler->options.plan->backend, attr, scope,
                               (struct channel_source){0});
    if (!failure && attr.context_switch)
        g_ptr_array_add(sampler->switches, counter);
    sampler->facts.own_periods |= counter->read_words > 0;
    return failure;
}

/* Each ring belongs to an idle event of our own, so that it does not depend on any thread. */
static int open_rings(PmuSampler *sampler)
{
    struct perf_event_attr idle =
        pmu_plan_software_attr(sampler->options.plan, PERF_COUNT_SW_DUMMY, PMU_START_WHEN_TOLD);
    idle.inherit = 0;
    size_t large = sampler->facts.ring_bytes;
    size_t small = sampler->options.plan->waits
                       ? large
                       : CLAMP(large / 4, SMALLEST_RING_BYTES, SMALL_RING_BYTES / 2);

    int failure = 0;
    for (size_t i = 0; i < channel_count(sampler) && !failure; i++) {
        enum channel_role role = (enum channel_role)(i % sampler->rings_per_cpu);
        channel_init(&sampler->channels[i],
                     (uint32_t)g_array_index(sampler->cpus, int, i / sampler->rings_per_cpu),
                     role == CHANNEL_TASKS ? small : large, role);
        failure = open_on(sampler, &sampler->channels[i], idle, (struct pmu_scope){0});
    }
    return failure;
}

static void close_rings(PmuSampler *sampler)
{
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_close(&sampler->channels[i]);
}

/* Samples every occurrence, and adds the counter to `list` unless that is NULL. */
static int open_traced(PmuSampler *sampler, struct channel *channel, struct pmu_scope scope,
                       enum pmu_record_kind kind, GPtrArray *list)
{
    const PmuPlan *plan = sampler->options.plan;
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_CONTEXT_SWITCHES);
    attr.sample_period = 1;
    if (kind == PMU_WAKE) {
        attr.type = PERF_TYPE_TRACEPOINT;
        attr.config = plan->waking.id;
        attr.sample_type |= PERF_SAMPLE_RAW;
    } else if (kind == PMU_FAULT) {
        attr.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        attr.sample_type |= PERF_SAMPLE_ADDR;
    }
    if (channel->role == CHANNEL_EXTRAS)
        pmu_attr_add_stacks(&attr);
    struct pmu_counter *counter = new_counter(sampler);
    if (list)
        g_ptr_array_add(list, counter);
    return channel_open(channel, counter, plan->backend, attr, scope,
                        (struct channel_source){0, kind, plan->waking.tid_offset});
}

static int open_extras(PmuSampler *sampler, struct channel *rings, struct pmu_scope scope)
{
    const PmuPlan *plan = sampler->options.plan;
    bool wakers = plan->waits && !plan->waking.problem;
    int failure = 0;
    if (plan->waits && plan->kernel_permitted)
        failure =
            open_traced(sampler, rings + CHANNEL_EXTRAS, scope, PMU_BLOCK, sampler->wait_stacks);
    if (!failure && wakers)
        failure =
            open_traced(sampler, rings + CHANNEL_EXTRAS, scope, PMU_WAKE, sampler->wait_stacks);
    if (!failure && wakers)
        failure = open_traced(sampler, rings + CHANNEL_TASKS, scope, PMU_WAKE, NULL);
    if (failure || !plan->faults)
        return failure;

    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_PAGE_FAULTS_MIN);
    struct pmu_counter *minor = new_counter(sampler);
    g_ptr_array_add(sampler->minor_faults, minor);
    failure = channel_open(rings + CHANNEL_EXTRAS, minor, plan->backend, attr, scope,
                           (struct channel_source){0});
    return failure ? failure
                   : open_traced(sampler, rings + CHANNEL_EXTRAS, scope, PMU_FAULT,
                                 sampler->major_faults);
}

static int open_sampled(PmuSampler *sampler, struct channel *large, struct pmu_scope scope)
{
    scope.cpu = (int)large->cpu;
    int failure = open_on(sampler, large, timer_event(sampler), scope);
    if (!failure)
        failure = open_on(sampler, large + CHANNEL_TASKS, tasks_event(sampler), scope);
    if (!failure)
        failure = open_extras(sampler, large, scope);
    return failure
               ? failure
               : pmu_tally_open_cpu(sampler->tally, scope, open_planned,
                                    &(struct destination){large, sampler->options.plan->backend});
}

/* On older kernels, an event that is not inherited keeps a thread's events from being swapped. */
static void anchor(PmuSampler *sampler, struct pmu_scope scope)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_DUMMY);
    attr.inherit = 0;
    pmu_counter_open(new_counter(sampler), sampler->options.plan->backend, &attr, scope);
}

/* The scope's CPU is -1. The switch events come last: see attach.h. */
static int open_scope(PmuSampler *sampler, struct pmu_scope scope, bool is_task)
{
    bool samples = sampler->options.plan->timer_period_ns;
    int (*add_totals)(PmuTally *, struct pmu_scope) =
        samples ? pmu_tally_add_clock : pmu_tally_count;
    int failure = 0;
    for (size_t i = 0; i < channel_count(sampler) && !failure; i += sampler->rings_per_cpu) {
        struct pmu_scope on_cpu = scope;
        on_cpu.cpu = (int)sampler->channels[i].cpu;
        failure = samples ? open_sampled(sampler, &sampler->channels[i], scope) : 0;
        if (!failure && !is_task)
            failure = add_totals(sampler->tally, on_cpu);
    }
    if (!failure && is_task && samples && !sampler->facts.own_periods)
        anchor(sampler, scope);
    if (!failure && is_task)
        failure = add_totals(sampler->tally, scope);

    struct perf_event_attr switches = software_event(sampler, PERF_COUNT_SW_DUMMY);
    switches.context_switch = 1;
    switches.disabled &= !sampler->attachments;
    bool needs_switches = sampler->options.switches || sampler->attachments;
    for (size_t i = CHANNEL_TASKS; i < channel_count(sampler) && needs_switches && !failure;
         i += sampler->rings_per_cpu)
        failure = open_on(sampler, &sampler->channels[i], switches, scope);
    return failure;
}

static int open_thread(void *sampler, pid_t tid)
{
    return open_scope(sampler, (struct pmu_scope){tid, -1}, true);
}

static void ignore(void *context, const struct pmu_record *record)
{
}

static void observe(void *sampler)
{
    pmu_sampler_drain(sampler, ignore, NULL);
}

static bool open_target(PmuSampler *sampler, GError **error)
{
    const struct pmu_target *target = &sampler->options.target;
    pid_t pid = target->child;
    int failure;
    if (target->kind == PMU_TARGET_CHILD) {
        failure = open_thread(sampler, pid);
    } else if (target->kind == PMU_TARGET_PROCESSES) {
        sampler->attachments = attachments_new();
        failure = attachments_open(sampler->attachments, target->pids,
                                   &(struct attach_steps){open_thread, observe, sampler}, &pid);
    } else {
        bool is_cgroup = target->kind == PMU_TARGET_CGROUP;
        failure = open_scope(
            sampler,
            (struct pmu_scope){is_cgroup ? target->cgroup_fd : -1, -1, .is_cgroup = is_cgroup},
            false);
    }
    return !failure || pmu_fail_on_target(failure, target->kind, pid, error);
}

static void explain_no_ring_memory(const PmuSampler *sampler, GError **error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    g_set_error(
        error, PMU_ERROR, PMU_ERROR_RESOURCES,
        "cannot lock even %zu KB for the sample buffers: the locked-memory limit is %ju KB,\n"
        "and your other recordings share kernel.perf_event_mlock_kb. End one of them, or "
        "raise `ulimit -l`.",
        SMALLEST_RING_BYTES * channel_count(sampler) / KB, (uintmax_t)limit.rlim_cur / KB);
}

/* What may be locked depends on the user's other recordings too, so only trying tells. */
static bool fit_rings(PmuSampler *sampler, GError **error)
{
    for (;; sampler->facts.ring_bytes /= 2) {
        int failure = open_rings(sampler);
        bool out_of_ring_memory = false;
        for (size_t i = 0; i < channel_count(sampler); i++)
            out_of_ring_memory |= sampler->channels[i].map_failed;
        if (!out_of_ring_memory)
            return !failure || pmu_fail(failure, error);

        close_rings(sampler);
        memset(sampler->channels, 0, channel_count(sampler) * sizeof(*sampler->channels));
        if (sampler->facts.ring_bytes == SMALLEST_RING_BYTES) {
            explain_no_ring_memory(sampler, error);
            return false;
        }
    }
}

static size_t wanted_ring_bytes(const PmuPlan *plan, uint32_t cpu_count, bool has_extras)
{
    uint32_t large_rings = 1U + plan->waits + has_extras;
    size_t size =
        pmu_wanted_ring_bytes(cpu_count * large_rings, plan->any_stacks || large_rings > 1);
    /* Whoever may not sample the kernel is held to the locked-memory limit, and has fewer records.
     */
    return large_rings > 1 && !plan->kernel_permitted ? size / 2 : size;
}

PmuSampler *pmu_sampler_open(const struct pmu_sampler_options *options, GError **error)
{
    g_autoptr(PmuSampler) sampler = g_new0(PmuSampler, 1);
    sampler->options = *options;
    sampler->cpus = pmu_online_cpus();

    guint count = sampler->cpus->len;
    sampler->counters = g_ptr_array_new_with_free_func(counter_free);
    sampler->switches = g_ptr_array_new();
    sampler->wait_stacks = g_ptr_array_new();
    sampler->minor_faults = g_ptr_array_new();
    sampler->major_faults = g_ptr_array_new();
    bool has_extras =
        options->plan->faults || (options->plan->waits && options->plan->kernel_permitted);
    sampler->rings_per_cpu = CHANNEL_EXTRAS + (size_t)has_extras;
    sampler->tally = pmu_tally_new(options->plan, options->start);
    sampler->channels = g_new0(struct channel, channel_count(sampler));
    sampler->facts.cpu_count = count;
    sampler->facts.cpu_limit = (uint32_t)g_array_index(sampler->cpus, int, count - 1) + 1;
    sampler->facts.wanted_ring_bytes = wanted_ring_bytes(options->plan, count, has_extras);
    sampler->facts.ring_bytes = sampler->facts.wanted_ring_bytes;

    return fit_rings(sampler, error) && open_target(sampler, error) ? g_steal_pointer(&sampler)
                                                                    : NULL;
}

void pmu_sampler_free(PmuSampler *sampler)
{
    close_rings(sampler);
    pmu_tally_free(sampler->tally);
    g_clear_pointer(&sampler->attachments, attachments_free);
    g_ptr_array_unref(sampler->switches);
    g_ptr_array_unref(sampler->wait_stacks);
    g_ptr_array_unref(sampler->minor_faults);
    g_ptr_array_unref(sampler->major_faults);
    g_ptr_array_unref(sampler->counters);
    g_array_unref(sampler->cpus);
    g_free(sampler->channels);
    g_free(sampler);
}

const struct pmu_sampler_facts *pmu_sampler_facts(const PmuSampler *sampler)
{
    return &sampler->facts;
}

void pmu_sampler_start(PmuSampler *sampler)
{
    if (sampler->options.start != PMU_START_WHEN_TOLD)
        return;
    for (size_t i = 0; i < channel_count(sampler) && sampler->options.plan->timer_period_ns; i++)
        channel_enable(&sampler->channels[i]);
    if (!sampler->options.switches)
        pmu_sampler_stop_switches(sampler);
    pmu_tally_enable(sampler->tally);
    observe(sampler);
    pmu_tally_restart(sampler->tally);
}

void pmu_sampler_watch(const PmuSampler *sampler, int epoll_fd)
{
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_watch(&sampler->channels[i], epoll_fd);
}

struct filter {
    Attachments *attachments;
    pmu_handler *handler;
    void *context;
};

static void admit(void *context, const struct pmu_record *record)
{
    const struct filter *filter = context;
    if (attachments_admit(filter->attachments, record))
        filter->handler(filter->context, record);
}

uint64_t pmu_sampler_drain(PmuSampler *sampler, pmu_handler *handler, void *context)
{
    uint64_t now = pmu_now();
    struct filter filter = {sampler->attachments, handler, context};
    channels_drain(sampler->channels, channel_count(sampler), now,
                   filter.attachments ? admit : handler, filter.attachments ? &filter : context);
    return now;
}

uint64_t pmu_sampler_finish(PmuSampler *sampler, pmu_handler *handler, void *context)
{
    pmu_tally_stop(sampler->tally);
    uint64_t now = pmu_sampler_drain(sampler, handler, context);
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_report_silent_loss(&sampler->channels[i], now, handler, context);
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_disable(&sampler->channels[i]);
    return now;
}

void pmu_sampler_stop_switches(PmuSampler *sampler)
{
    for (guint i = 0; i < sampler->switches->len; i++)
        pmu_counter_disable(sampler->switches->pdata[i]);
}

void pmu_sampler_set_wait_stacks(PmuSampler *sampler, bool on)
{
    for (guint i = 0; i < sampler->wait_stacks->len; i++)
        (on ? pmu_counter_enable : pmu_counter_disable)(sampler->wait_stacks->pdata[i]);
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
