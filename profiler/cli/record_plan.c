#include "profiler/cli/record_plan.h"

#include "base/time_units.h"
#include "pmu/events/resolve.h"
#include "pmu/planning/periods.h"
#include "profiler/cli/event_options.h"
#include "profiler/record/target/python_target.h"

#define DEFAULT_EVENTS "cycles,instructions,ref-cycles"

enum {
    CONTINUOUS_HZ = 19,
    PYTHON_HZ = 499, /* each of its samples costs a context switch */
    MAX_HZ = 100000, /* the kernel's timer fires at most every 10 us */
    ETL_TICK_NS = 100,
};

void record_plan_clear(RecordPlan *plan)
{
    g_clear_pointer(&plan->plan, pmu_plan_free);
    g_clear_pointer(&plan->events, g_array_unref);
}

static guint64 default_rate(const struct pmu_machine *machine, const RecordOptions *given)
{
    if (given->every)
        return CONTINUOUS_HZ;
    bool takes_glances =
        !given->no_runtimes && !given->no_stacks && python_target_is_likely(&given->target.options);
    return MIN(pmu_default_timer_hz(machine), takes_glances ? PYTHON_HZ : MAX_HZ);
}

static bool choose_period(const struct command *command, guint64 rate, const char *rate_text,
                          const char *period_text, uint64_t *period_ns)
{
    if (rate_text && period_text) {
        cli_usage_error(command, "-F and -c both set the rate; give one of them");
        return false;
    }
    if (!cli_number(command, "-F", rate_text, 1, MAX_HZ, &rate))
        return false;
    guint64 period = SECOND / rate;
    if (!cli_number(command, "-c", period_text, SECOND / MAX_HZ, SECOND, &period))
        return false;
    *period_ns = period;
    return true;
}

/* The timer is always sampled, so a clock among the events only gives it its settings. */
static void settle_sources(struct pmu_plan_request *request, GArray *events, uint64_t event_period)
{
    for (guint i = events->len; i-- > 0;) {
        struct pmu_event *event = &g_array_index(events, struct pmu_event, i);
        if (!event->period)
            event->period = event_period;
        if (event->role != PMU_ROLE_CLOCK)
            continue;
        request->is_rate_chosen |= event->period != 0;
        if (event->period)
            request->timer_period_ns = MAX(event->period, SECOND / MAX_HZ);
        if (event->stacks != PMU_UNSAID)
            request->timer_stacks = event->stacks == PMU_YES;
        g_array_remove_index(events, i);
    }
    request->timer_period_ns =
        (request->timer_period_ns + ETL_TICK_NS / 2) / ETL_TICK_NS * ETL_TICK_NS;
}

int record_plan_prepare(RecordPlan *plan, const struct command *command, RecordOptions *given)
{
    g_autoptr(GError) error = NULL;
    if (!cli_backend(command, given->backend, &plan->backend))
        return EXIT_USAGE;
    if (given->profile && !record_options_add_profile(given, &plan->backend.machine, &error))
        return cli_usage_error(command, "%s", error->message);

    struct pmu_plan_request *request = &plan->request;
    *request = (struct pmu_plan_request){
        .timer_stacks = !given->no_stacks,
        .event_stacks = !given->no_stacks,
        .waits = given->waits,
        .faults = given->faults,
        .fixed_rate = given->fixed_rate || given->every,
        .reads_runtimes = !given->no_runtimes,
        .keeps_code = !given->no_code,
        .is_continuous = given->every,
        .is_rate_chosen = given->rate || (given->period && !given->events) || given->every};
    guint64 event_period = 0;
    if (!choose_period(command, default_rate(&plan->backend.machine, given), given->rate,
                       given->events ? NULL : given->period, &request->timer_period_ns) ||
        !cli_number(command, "-c", given->events ? given->period : NULL, 1, PMU_MAX_PERIOD,
                    &event_period))
        return EXIT_USAGE;
    request->events = plan->events = pmu_events_new();
    int status =
        event_options_resolve(command, &plan->backend, given->events, DEFAULT_EVENTS, plan->events);
    settle_sources(request, plan->events, event_period);
    return status;
}

int record_plan_make(RecordPlan *plan, const RecordOptions *given)
{
    g_autoptr(GError) error = NULL;
    plan->plan = event_options_plan(&plan->backend, given->backend, &plan->request,
                                    &given->target.options, &error);
    return plan->plan ? 0 : event_options_fail(error);
}
