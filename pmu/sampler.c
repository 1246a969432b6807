#include "pmu/sampler.h"

#include <errno.h>
#include <sys/resource.h>
#include <time.h>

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
    struct pmu_counter task_clock;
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
    /* inherit_stat is left out on purpose: with it, exit records vanish unannounced. */
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .sample_type = PMU_SAMPLE_BASICS,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = !sampler->facts.kernel_sampled,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static struct perf_event_attr timer_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_CPU_CLOCK);
    attr.sample_period = sampler->options.timer_period_ns;
    if (sampler->options.stacks) {
        attr.sample_type |= PMU_SAMPLE_STACKS;
        attr.exclude_callchain_user = 1;
        attr.exclude_callchain_kernel = attr.exclude_kernel; /* or recent kernels refuse */
        attr.sample_regs_user = pmu_arch.register_mask;
        attr.sample_stack_user = PMU_STACK_BYTES;
    }
    return attr;
}

static struct perf_event_attr tasks_event(const PmuSampler *sampler)
{
    struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_DUMMY);
    attr.mmap = attr.mmap2 = attr.build_id = 1;
    attr.comm = attr.comm_exec = attr.task = 1;
    return attr;
}

static int open_cpu(PmuSampler *sampler, size_t index, bool *out_of_ring_memory)
{
    const struct pmu_backend *backend = sampler->options.backend;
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
    if (!failure)
        failure = channel_open(small, &events->switches, backend, switches, scope, 0);
    *out_of_ring_memory = large->map_failed || small->map_failed;
    return failure;
}

static void close_cpus(PmuSampler *sampler)
{
    for (size_t i = 0; i < sampler->cpus->len; i++) {
        channel_close(&sampler->channels[2 * i]);
        channel_close(&sampler->channels[2 * i + 1]);
    }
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

static bool fail(int failure, GError **error)
{
    struct pmu_circumstances circumstances = pmu_circumstances_now();
    pmu_explain_failure(failure, &circumstances, error);
    return false;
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
            return !failure || fail(failure, error);

        close_cpus(sampler);
        if (sampler->facts.ring_bytes == SMALLEST_RING_BYTES) {
            explain_no_ring_memory(sampler, error);
            return false;
        }
    }
}

/* The task clock counts kernel time even where samples of the kernel are forbidden. */
static bool open_task_clock(PmuSampler *sampler, GError **error)
{
    for (sampler->facts.kernel_sampled = true;; sampler->facts.kernel_sampled = false) {
        struct perf_event_attr attr = software_event(sampler, PERF_COUNT_SW_TASK_CLOCK);
        int failure = pmu_counter_open(&sampler->task_clock, sampler->options.backend, &attr,
                                       (struct pmu_scope){sampler->options.pid, -1});
        if (!failure || !sampler->facts.kernel_sampled || (failure != EACCES && failure != EPERM))
            return !failure || fail(failure, error);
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
    sampler->facts.wanted_ring_bytes = pmu_wanted_ring_bytes(count, options->stacks);
    sampler->facts.ring_bytes = sampler->facts.wanted_ring_bytes;

    if (!open_task_clock(sampler, error) || !open_cpus(sampler, error))
        return NULL;
    return g_steal_pointer(&sampler);
}

void pmu_sampler_free(PmuSampler *sampler)
{
    close_cpus(sampler);
    pmu_counter_close(&sampler->task_clock);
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
    pmu_counter_disable(&sampler->task_clock);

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

uint64_t pmu_sampler_cpu_time(PmuSampler *sampler)
{
    struct pmu_count count;
    pmu_counter_read(&sampler->task_clock, &count);
    return count.value;
}
