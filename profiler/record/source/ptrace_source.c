#include "profiler/record/source/ptrace_source.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "profiler/record/source/local_facts.h"

struct ptrace_source {
    EventSource source;
    const PmuPlan *plan;
    Tracer *tracer;
    bool owns_tracer, is_started, is_cancelled;
    GArray *attached, *refused;
};

static struct ptrace_source *whole(EventSource *source)
{
    return (struct ptrace_source *)source;
}

static struct mail *mail_of(EventSource *source)
{
    return tracer_mail(whole(source)->tracer);
}

static const struct tracer_totals *totals_of(EventSource *source)
{
    static const struct tracer_totals nothing;
    return whole(source)->is_started ? tracer_read_totals(whole(source)->tracer) : &nothing;
}

static void watch(EventSource *source, int epoll_fd)
{
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, mail_of(source)->fd,
              &(struct epoll_event){.events = EPOLLIN});
}

static void note_newcomer(void *newcomers, const struct task_event *event)
{
    if (newcomers && event->kind == EVENT_FORK)
        g_array_append_vals(newcomers, &(pid_t){(pid_t)event->tid}, 1);
}

static void start(EventSource *source, GArray *newcomers)
{
    if (!whole(source)->is_started)
        tracer_start(whole(source)->tracer, note_newcomer, newcomers);
    whole(source)->is_started = true;
}

/* The tracer may yet find that something happened since its last census. */
static uint64_t drain(EventSource *source, task_event_handler *handler, void *context)
{
    struct mail *mail = mail_of(source);
    if (!whole(source)->is_cancelled)
        mail_receive(mail, handler, context);
    bool is_behind = whole(source)->is_started && whole(source)->plan->timer_period_ns;
    return is_behind && mail->fd >= 0 ? mail->time : pmu_now();
}

static uint64_t finish(EventSource *source, task_event_handler *handler, void *context)
{
    tracer_stop(whole(source)->tracer, handler, context);
    return pmu_now();
}

/* What it costs is its own affair, so it ignores the other requests. */
static void grant(EventSource *source, enum event_source_request request)
{
    whole(source)->is_cancelled |= request == EVENT_SOURCE_CANCEL;
    if (request == EVENT_SOURCE_CANCEL || request == EVENT_SOURCE_STOP_COUNTING)
        finish(source, note_newcomer, NULL);
}

static void close_source(EventSource *source)
{
    struct ptrace_source *traced = whole(source);
    finish(source, note_newcomer, NULL);
    if (traced->owns_tracer)
        tracer_free(traced->tracer);
    g_array_unref(traced->attached);
    g_array_unref(traced->refused);
    g_free(traced);
}

static uint64_t cpu_time(EventSource *source, bool since_launch)
{
    const struct tracer_totals *totals = totals_of(source);
    return totals->cpu_time + (since_launch ? totals->cpu_time_before : 0);
}

static uint64_t count_of(const struct tracer_totals *totals, const struct pmu_event *event)
{
    switch (event->encoding.config) {
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return totals->switches;
    case PERF_COUNT_SW_PAGE_FAULTS:
        return totals->minor_faults + totals->major_faults;
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return totals->minor_faults;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return totals->major_faults;
    default:
        return totals->cpu_time;
    }
}

static void read_counters(EventSource *source, struct pmu_totals *counts)
{
    const PmuPlan *plan = whole(source)->plan;
    const struct tracer_totals *totals = totals_of(source);
    *counts = (struct pmu_totals){.cpu_time = totals->cpu_time};
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->events[i].problem)
            continue;
        counts->values[i] = count_of(totals, &plan->events[i].event);
        counts->running[i] = totals->cpu_time;
    }
}

static struct meta_hidden read_hidden(EventSource *source)
{
    const struct tracer_totals *totals = totals_of(source);
    return (struct meta_hidden){totals->hidden_time, totals->hidden_processes,
                                g_intern_string(totals->hidden_name), totals->hidden_cause};
}

static struct meta_stops read_stops(EventSource *source)
{
    const struct tracer_totals *totals = totals_of(source);
    return (struct meta_stops){totals->held_time, totals->doubtful_execs, totals->cut_calls,
                               totals->unaccounted_time, tracer_is_lost(whole(source)->tracer)};
}

struct tracer_options ptrace_source_tracer_options(const PmuPlan *plan)
{
    return (struct tracer_options){plan->timer_period_ns, plan->is_rate_chosen, plan->timer_stacks,
                                   plan->waits};
}

static GArray *list_attached(const struct pmu_target *target)
{
    if (target->kind == PMU_TARGET_CHILD)
        return g_array_new(false, false, sizeof(pid_t));
    return target->list_family ? target->list_family(target->pids)
                               : g_array_copy((GArray *)target->pids);
}

EventSource *ptrace_source_open(const struct pmu_sampler_options *options, Tracer *tracer,
                                GError **error)
{
    struct tracer_options attaching = ptrace_source_tracer_options(options->plan);
    attaching.pids = options->target.pids;
    attaching.no_children = !options->target.list_family;
    bool owns_tracer = !tracer;
    if (owns_tracer && !(tracer = tracer_new(&attaching, error)))
        return NULL;

    struct ptrace_source *traced = g_new(struct ptrace_source, 1);
    *traced = (struct ptrace_source){{local_facts_of(options->plan), watch, start, drain, finish,
                                      grant, close_source, cpu_time, read_counters,
                                      .read_hidden = read_hidden, .read_stops = read_stops},
                                     options->plan,
                                     tracer,
                                     owns_tracer,
                                     .attached = list_attached(&options->target),
                                     .refused = g_array_new(false, false, sizeof(pid_t))};
    struct event_source_facts *facts = &traced->source.facts;
    facts->cpu_limit = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    facts->attached = traced->attached;
    facts->refused = traced->refused;
    facts->python_sites = tracer_python_sites(tracer);
    if (options->start == PMU_START_AT_EXEC)
        start(&traced->source, NULL);
    return &traced->source;
}
