/* The rings of a sampler: how large they should be, and how large they may be. */
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pmu/refusal.h"
#include "pmu/sampling/sampler_parts.h"

#define KB ((size_t)1024)
#define STACK_RING_BYTES (4096 * KB) /* 64 samples */
#define SMALL_RING_BYTES (512 * KB)
#define SMALLEST_RING_BYTES (128 * KB)
#define SMALLEST_TASK_RING_BYTES (16 * KB)
#define LARGEST_RELAYED_BYTES (1024 * KB)
#define RING_BUDGET_BYTES (256 * KB * KB)

size_t pmu_wanted_ring_bytes(uint32_t ring_count, bool stacks)
{
    size_t size = stacks ? STACK_RING_BYTES : SMALL_RING_BYTES;
    while (size > SMALL_RING_BYTES && size * ring_count > RING_BUDGET_BYTES)
        size /= 2;
    return size;
}

static size_t wanted_ring_bytes(const PmuSampler *sampler)
{
    const PmuPlan *plan = sampler->options.plan;
    uint32_t large_rings = 1U + plan->waits + (sampler->rings_per_cpu > CHANNEL_EXTRAS);
    size_t size = pmu_wanted_ring_bytes(sampler->cpus->len * large_rings,
                                        plan->any_stacks || large_rings > 1);
    /* Without kernel access the locked-memory limit applies, and there are fewer records. */
    return large_rings > 1 && !plan->kernel_permitted ? size / 2 : size;
}

static size_t usual_task_ring_bytes(const PmuSampler *sampler)
{
    size_t large = sampler->facts.ring_bytes;
    if (!sampler->options.plan->timer_period_ns)
        return large / 4;
    return sampler->options.plan->waits
               ? large
               : CLAMP(large / 4, SMALLEST_RING_BYTES, SMALL_RING_BYTES / 2);
}

/* Each ring belongs to an idle event of our own, so that it does not depend on any thread. */
static int open_rings(PmuSampler *sampler, size_t small)
{
    struct perf_event_attr idle =
        pmu_plan_software_attr(sampler->options.plan, PERF_COUNT_SW_DUMMY, PMU_START_WHEN_TOLD);
    idle.inherit = 0;
    size_t large =
        sampler->options.plan->timer_period_ns ? sampler->facts.ring_bytes : (size_t)getpagesize();

    int failure = 0;
    for (size_t i = 0; i < sampler_channel_count(sampler) && !failure; i++) {
        enum channel_role role = (enum channel_role)(i % sampler->rings_per_cpu);
        channel_init(&sampler->channels[i],
                     (uint32_t)g_array_index(sampler->cpus, int, i / sampler->rings_per_cpu),
                     role == CHANNEL_TASKS ? small : large, role);
        failure = pmu_sampler_open_on(sampler, &sampler->channels[i], idle, (struct pmu_scope){0},
                                      (struct channel_source){0}, NULL);
    }
    return failure;
}

void pmu_sampler_close_rings(PmuSampler *sampler)
{
    g_clear_pointer(&sampler->glances, glances_stop);
    g_clear_pointer(&sampler->relay, relay_stop);
    for (size_t i = 0; i < sampler_channel_count(sampler); i++)
        channel_close(&sampler->channels[i]);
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
        SMALLEST_RING_BYTES * sampler_channel_count(sampler) / KB, (uintmax_t)limit.rlim_cur / KB);
}

/* False if they may not be locked. Any other failure is left in `failure`. */
static bool try_rings(PmuSampler *sampler, size_t small, int *failure)
{
    *failure = open_rings(sampler, small);
    bool out_of_ring_memory = false;
    for (size_t i = 0; i < sampler_channel_count(sampler); i++)
        out_of_ring_memory |= sampler->channels[i].map_failed;
    if (out_of_ring_memory) {
        pmu_sampler_close_rings(sampler);
        memset(sampler->channels, 0, sampler_channel_count(sampler) * sizeof(*sampler->channels));
    }
    return !out_of_ring_memory;
}

/* The kernel allows 516 KB for each CPU, so that much for samples is worth a tiny ring for tasks.
 */
static bool try_ring_size(PmuSampler *sampler, int *failure)
{
    size_t small = usual_task_ring_bytes(sampler);
    bool is_worth_more = sampler->facts.ring_bytes == SMALL_RING_BYTES &&
                         sampler->options.plan->any_stacks && !sampler->options.plan->waits;
    size_t smallest = is_worth_more ? MAX(SMALLEST_TASK_RING_BYTES, (size_t)getpagesize()) : small;
    for (; small >= smallest; small /= 2)
        if (try_rings(sampler, small, failure))
            return true;
    return false;
}

/* What may be locked depends on the user's other recordings too, so only trying tells. */
bool pmu_sampler_open_rings(PmuSampler *sampler, GError **error)
{
    struct pmu_sampler_facts *facts = &sampler->facts;
    int failure;
    for (facts->ring_bytes = facts->wanted_ring_bytes = wanted_ring_bytes(sampler);
         !try_ring_size(sampler, &failure); facts->ring_bytes /= 2) {
        if (facts->ring_bytes == SMALLEST_RING_BYTES) {
            explain_no_ring_memory(sampler, error);
            return false;
        }
    }
    if (failure)
        return pmu_fail(failure, error);

    if (sampler->options.plan->any_stacks && facts->ring_bytes <= LARGEST_RELAYED_BYTES)
        sampler->relay =
            relay_start(sampler->channels, sampler_channel_count(sampler), STACK_RING_BYTES);
    if (facts->ring_bytes >= (sampler->relay ? SMALL_RING_BYTES : 2 * LARGEST_RELAYED_BYTES))
        facts->wanted_ring_bytes = facts->ring_bytes; /* they are as good as those */
    return true;
}
