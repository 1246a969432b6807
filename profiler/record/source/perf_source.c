#include "profiler/record/source/perf_source.h"

#include "profiler/record/runtimes/python/python_glancer.h"
#include "profiler/record/source/idle_work.h"
#include "profiler/record/source/local_facts.h"

struct perf_source {
    EventSource source;
    PmuSampler *sampler;
    IdleWork *idle_work; /* NULL unless idle CPUs are sampled */
    task_event_handler *handler;
    void *context;
};

static PmuSampler *sampler_of(EventSource *source)
{
    return ((struct perf_source *)source)->sampler;
}

static PmuTally *tally_of(EventSource *source)
{
    return pmu_sampler_tally(sampler_of(source));
}

static void watch(EventSource *source, int epoll_fd)
{
    pmu_sampler_watch(sampler_of(source), epoll_fd);
}

static void start(EventSource *source, GArray *newcomers)
{
    pmu_sampler_start(sampler_of(source), newcomers);
}

static void pass_on(void *context, const struct task_event *event)
{
    const struct perf_source *perf = context;
    if (!perf->idle_work || !idle_work_is_mere_idling(perf->idle_work, event))
        perf->handler(perf->context, event);
}

static struct perf_source *delivering_to(EventSource *source, task_event_handler *handler,
                                         void *context)
{
    struct perf_source *perf = (struct perf_source *)source;
    perf->handler = handler;
    perf->context = context;
    return perf;
}

static uint64_t drain(EventSource *source, task_event_handler *handler, void *context)
{
    return pmu_sampler_drain(sampler_of(source), pass_on, delivering_to(source, handler, context));
}

static uint64_t finish(EventSource *source, task_event_handler *handler, void *context)
{
    return pmu_sampler_finish(sampler_of(source), pass_on, delivering_to(source, handler, context));
}

static void *open_glancer(void *sites)
{
    return python_glancer_new(sites);
}

static void close_glancer(void *glancer)
{
    python_glancer_free(glancer);
}

static const GByteArray *glance(void *glancer, uint32_t pid, uint32_t tid)
{
    return python_glancer_look(glancer, pid, tid);
}

static void mind_sites(EventSource *source)
{
    PythonSites *sites = source->facts.python_sites;
    const struct glancer glancer = {open_glancer, close_glancer, glance, proc_read_memory, sites};
    pmu_sampler_set_glancer(sampler_of(source), python_sites_has_any(sites) ? &glancer : NULL);
}

static void grant(EventSource *source, enum event_source_request request)
{
    if (request == EVENT_SOURCE_CANCEL)
        pmu_tally_cancel(tally_of(source));
    else if (request == EVENT_SOURCE_STOP_COUNTING)
        pmu_tally_stop(tally_of(source));
    else if (request == EVENT_SOURCE_STOP_SWITCHES)
        pmu_sampler_stop_switches(sampler_of(source));
    else if (request == EVENT_SOURCE_BRISK_ON || request == EVENT_SOURCE_BRISK_OFF)
        pmu_sampler_set_brisk(sampler_of(source), request == EVENT_SOURCE_BRISK_ON);
    else if (request == EVENT_SOURCE_ANCHOR_ON || request == EVENT_SOURCE_ANCHOR_OFF)
        pmu_sampler_set_anchored(sampler_of(source), request == EVENT_SOURCE_ANCHOR_ON);
    else if (request == EVENT_SOURCE_DROP_DETAILS)
        pmu_sampler_drop_details(sampler_of(source));
    else if (request == EVENT_SOURCE_DROP_BRISK)
        pmu_sampler_drop_brisk(sampler_of(source));
    else if (request == EVENT_SOURCE_MIND_SITES)
        mind_sites(source);
    else
        pmu_sampler_set_wait_stacks(sampler_of(source), request == EVENT_SOURCE_WAIT_STACKS_ON);
}

static void close_source(EventSource *source)
{
    pmu_sampler_free(sampler_of(source));
    g_clear_pointer(&((struct perf_source *)source)->idle_work, idle_work_free);
    python_sites_free(source->facts.python_sites);
    g_free(source);
}

static uint64_t cpu_time(EventSource *source, bool since_launch)
{
    return (since_launch ? pmu_tally_cpu_time_in_all : pmu_tally_cpu_time)(tally_of(source));
}

static void read_counters(EventSource *source, struct pmu_totals *totals)
{
    pmu_tally_read(tally_of(source), totals);
}

static void read_core_type(EventSource *source, unsigned core, struct pmu_totals *totals)
{
    pmu_tally_read_core_type(tally_of(source), core, totals);
}

static struct meta_faults read_faults(EventSource *source)
{
    struct pmu_faults faults = pmu_sampler_faults(sampler_of(source));
    return (struct meta_faults){faults.minor, faults.major};
}

EventSource *perf_source_open(const struct pmu_sampler_options *options, GError **error)
{
    bool samples_system =
        options->target.kind == PMU_TARGET_SYSTEM && options->plan->timer_period_ns;
    IdleWork *idle_work = samples_system ? idle_work_new() : NULL;
    struct pmu_sampler_options with_idle = *options;
    with_idle.samples_idle = idle_work;
    PmuSampler *sampler = pmu_sampler_open(&with_idle, error);
    if (!sampler) {
        g_clear_pointer(&idle_work, idle_work_free);
        return NULL;
    }

    const struct pmu_sampler_facts *granted = pmu_sampler_facts(sampler);
    struct event_source_facts facts = local_facts_of(options->plan);
    facts.machine.cpu_count = granted->cpu_count;
    facts.cpu_limit = granted->cpu_limit;
    facts.inheritance = granted->inheritance;
    facts.ring_bytes = granted->ring_bytes;
    facts.wanted_ring_bytes = granted->wanted_ring_bytes;
    facts.attached = granted->attached;
    facts.refused = granted->refused;
    facts.python_sites = python_sites_new();

    struct perf_source *perf = g_new(struct perf_source, 1);
    *perf = (struct perf_source){{facts, watch, start, drain, finish, grant, close_source, cpu_time,
                                  read_counters, read_faults, read_core_type},
                                 sampler,
                                 idle_work};
    return &perf->source;
}
