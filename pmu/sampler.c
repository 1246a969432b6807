#include "pmu/sampler.h"

#include <errno.h>
#include <sys/resource.h>

#include "pmu/channel.h"
#include "pmu/refusal.h"

#define KB ((size_t)1024)
#define STACK_RING_BYTES (4096 * KB) /* 64 samples */
#define SMALL_RING_BYTES (512 * KB)
#define SMALLEST_RING_BYTES (128 * KB)
#define RING_BUDGET_BYTES (256 * KB * KB)

struct cpu_events {
    struct pmu_counter timer, tasks, switches;
};

struct pmu_sampler {
    struct pmu_sampler_options options;
    struct pmu_sampler_facts facts;
    PmuTally *tally;
    struct pmu_counter anchor;
    GArray *cpus;
    struct cpu_events *events;
    struct channel *channels; /* for each CPU, the large ring and then the small one */
};

size_t pmu_wanted_ring_bytes(uint32_t cpu_count, bool stacks)
{
    size_t size = stacks ? STACK_RING_BYTES : SMALL_RING_BYTES;
    while (size > SMALL_RING_BYTES && size * cpu_count > RING_BUDGET_BYTES)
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
    return channel_open(to->channel, counter, to->backend, attr, scope, (uint32_t)index + 1);
}

static int open_cpu(PmuSampler *sampler, size_t index, bool *out_of_ring_memory)
{
    const struct pmu_backend *backend = sampler->options.plan->backend;
    struct pmu_scope scope = {sampler->options.pid, g_array_index(sampler->cpus, int, index)};
    struct cpu_events *events = &sampler->events[index];
    struct channel *large = &sampler->channels[2 * index];
    struct channel *small = large + 1;

    channel_init(large, (uint32_t)scope.cpu, sampler->facts.ring_bytes, true);
    channel_init(small, (uint32_t)scope.cpu,
                 CLAMP(sampler->facts.ring_bytes / 4, SMALLEST_RING_BYTES, SMALL_RING_BYTES / 2),
                 false);
    struct perf_event_attr switches = software_event(sampler, PERF_COUNT_SW_DUMMY);
    switches.context_switch = 1;

    int failure = channel_open(large, &events->timer, backend, timer_event(sampler), scope, 0);
    if (!failure)
        failure = channel_open(small, &events->tasks, backend, tasks_event(sampler), scope, 0);
    if (!failure && sampler->options.switches)
        failure = channel_open(small, &events->switches, backend, switches, scope, 0);
    if (!failure)
        failure = pmu_tally_open_cpu(sampler->tally, scope.cpu, open_planned,
                                     &(struct destination){large, backend});
    sampler->facts.own_periods = events->timer.read_words > 0;
    *out_of_ring_memory = large->map_failed || small->map_failed;
    return failure;
}

static void close_cpus(PmuSampler *sampler)
{
    for (size_t i = 0; i < sampler->cpus->len; i++) {
        channel_close(&sampler->channels[2 * i]);
        channel_close(&sampler->channels[2 * i + 1]);
    }
    if (sampler->tally)
        pmu_tally_reset(sampler->tally);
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
        2 * SMALLEST_RING_BYTES * sampler->cpus->len / KB, (uintmax_t)limit.rlim_cur / KB);
}

/* What may be locked depends on the user's other recordings too, so only trying tells. */
static bool open_cpus(PmuSampler *sampler, GError **error)
{
    for (;; sampler->facts.ring_bytes /= 2) {
        int failure = 0;
        bool out_of_ring_memory = false;
        for (size_t i = 0; i < sampler->cpus->len && !failure; i++)
            failure = open_cpu(sampler, i, &out_of_ring_memory);
        if (!out_of_ring_memory)
            return !failure || pmu_fail(failure, error);

        close_cpus(sampler);
        if (sampler->facts.ring_bytes == SMALLEST_RING_BYTES) {
            explain_no_ring_memory(sampler, error);
            return false;
        }
    }
}

PmuSampler *pmu_sampler_open(const struct pmu_sampler_options *options, GError **error)
{
    g_autoptr(PmuSampler) sampler = g_new0(PmuSampler, 1);
    sampler->options = *options;
    sampler->cpus = pmu_online_cpus();

    guint count = sampler->cpus->len;
    sampler->events = g_new0(struct cpu_events, count);
    sampler->channels = g_new0(struct channel, (size_t)count * 2);
    sampler->facts.cpu_count = count;
    sampler->facts.cpu_limit = (uint32_t)g_array_index(sampler->cpus, int, count - 1) + 1;
    sampler->facts.wanted_ring_bytes = pmu_wanted_ring_bytes(count, options->plan->any_stacks);
    sampler->facts.ring_bytes = sampler->facts.wanted_ring_bytes;

    sampler->tally = pmu_tally_new(options->plan, options->pid, options->start, error);
    if (!sampler->tally || !open_cpus(sampler, error))
        return NULL;

    /* On older kernels, an event that is not inherited forbids the swap for the first process. */
    struct perf_event_attr anchor = software_event(sampler, PERF_COUNT_SW_DUMMY);
    anchor.inherit = 0;
    if (!sampler->facts.own_periods)
        pmu_counter_open(&sampler->anchor, options->plan->backend, &anchor,
                         (struct pmu_scope){options->pid, -1});
    return g_steal_pointer(&sampler);
}

void pmu_sampler_free(PmuSampler *sampler)
{
    close_cpus(sampler);
    pmu_counter_close(&sampler->anchor);
    g_clear_pointer(&sampler->tally, pmu_tally_free);
    g_array_unref(sampler->cpus);
    g_free(sampler->events);
    g_free(sampler->channels);
    g_free(sampler);
}

const struct pmu_sampler_facts *pmu_sampler_facts(const PmuSampler *sampler)
{
    return &sampler->facts;
}

static size_t channel_count(const PmuSampler *sampler)
{
    return (size_t)sampler->cpus->len * 2;
}

void pmu_sampler_watch(const PmuSampler *sampler, int epoll_fd)
{
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_watch(&sampler->channels[i], epoll_fd);
}

uint64_t pmu_sampler_drain(PmuSampler *sampler, pmu_handler *handler, void *context)
{
    uint64_t now = pmu_now();
    channels_drain(sampler->channels, channel_count(sampler), now, handler, context);
    return now;
}

uint64_t pmu_sampler_finish(PmuSampler *sampler, pmu_handler *handler, void *context)
{
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_disable(&sampler->channels[i]);
    pmu_tally_stop(sampler->tally);

    uint64_t now = pmu_sampler_drain(sampler, handler, context);
    for (size_t i = 0; i < channel_count(sampler); i++)
        channel_report_silent_loss(&sampler->channels[i], now, handler, context);
    return now;
}

void pmu_sampler_stop_switches(PmuSampler *sampler)
{
    for (size_t i = 0; i < sampler->cpus->len; i++)
        pmu_counter_disable(&sampler->events[i].switches);
}

PmuTally *pmu_sampler_tally(const PmuSampler *sampler)
{
    return sampler->tally;
}
