#include "profiler/record/replay/replay_plan.h"

#include "pmu/events/generation.h"
#include "profiler/record/replay/replay_events.h"
#include "profiler/record/replay/replay_machine.h"

enum {
    TIMER_UNIT_NS = 100, /* in a trace */
    USUAL_PAGE_BYTES = 4096,
};

static bool is_counted(const ReplayPlan *replay)
{
    return replay->survey->counts.readings;
}

static uint64_t usual_period(const struct perf_event *event, struct perf_tally tally)
{
    uint64_t period = event->attr.freq || !event->attr.sample_period || tally.samples
                          ? tally.weight / MAX(tally.samples, 1)
                          : event->attr.sample_period;
    return CLAMP(period, 1, PMU_MAX_PERIOD);
}

static void take_as_timer(ReplayPlan *replay, const struct perf_event *event, const char *name)
{
    replay->facts.origin.timer = g_string_chunk_insert(replay->text, name);
    uint64_t period = usual_period(event, perf_survey_tally(replay->survey, event));
    replay->plan->timer_period_ns = MAX(period / TIMER_UNIT_NS, 1) * TIMER_UNIT_NS;
    replay->sources[event->index] = 0;
}

static void make_name_unique(const PmuPlan *plan, struct pmu_event *event)
{
    g_autofree char *name = g_strdup(event->name);
    for (size_t i = 0, number = 2; i < plan->count; i++)
        if (g_str_equal(plan->events[i].event.name, event->name))
            g_snprintf(event->name, sizeof(event->name), "%.100s#%zu", name, number++);
}

static void take_as_counter(ReplayPlan *replay, const struct perf_event *event,
                            struct pmu_event ours)
{
    PmuPlan *plan = replay->plan;
    struct perf_tally tally = perf_survey_tally(replay->survey, event);
    struct perf_count count = perf_counts_total(&replay->survey->counts, event);
    ours.period = is_counted(replay) ? 0 : usual_period(event, tally);
    make_name_unique(plan, &ours);
    plan->events[plan->count] = (struct pmu_planned){
        ours, .fixed_counter = -1, .takes_turns = count.running < count.enabled,
        .meaning = pmu_meaning(&replay->backend.machine.cpu, &ours),
        .problem = is_counted(replay) && !count.enabled ? g_strdup("perf found no counter for that")
                                                        : NULL};
    replay->sources[event->index] = (uint32_t)++plan->count;
}

/* Those with samples come in any case, and the others as far as there is room. */
static bool take_events(ReplayPlan *replay, GError **error)
{
    const struct perf_events *events = &replay->file->events;
    size_t needed = 0;
    bool samples_kernel = false;
    for (guint i = 0; i < events->all->len; i++) {
        const struct perf_event *event = perf_events_at(events, i);
        bool has_samples = perf_survey_tally(replay->survey, event).samples;
        needed += is_counted(replay) || has_samples;
        samples_kernel |= has_samples && !event->attr.exclude_kernel;
    }
    if (needed > PMU_MAX_EVENTS) {
        g_set_error(error, PERF_DATA_ERROR, 0, "has data of %zu events; the limit is %d", needed,
                    PMU_MAX_EVENTS);
        return false;
    }

    size_t room = PMU_MAX_EVENTS - needed;
    for (guint i = 0; i < events->all->len; i++) {
        const struct perf_event *event = perf_events_at(events, i);
        struct pmu_event ours = replay_event_translate(event, &replay->backend.machine.cpu);
        bool has_samples = perf_survey_tally(replay->survey, event).samples;
        bool is_needed = has_samples || (is_counted(replay) && !replay_event_is_carrier(event));
        replay->sources[i] = REPLAY_NO_SOURCE;
        if (!is_needed && (room == 0 || replay_event_is_carrier(event)))
            continue;
        room -= !is_needed;
        replay->facts.abilities.kernel |= ours.kernel && !(is_counted(replay) && !ours.role);
        /* The timer's total is shown as the CPU time, of all that the file covers. */
        bool covers_all = ours.user && (ours.kernel || !samples_kernel);
        if (ours.role == PMU_ROLE_CLOCK && covers_all && has_samples &&
            !replay->plan->timer_period_ns && !is_counted(replay))
            take_as_timer(replay, event, ours.name);
        else
            take_as_counter(replay, event, ours);
    }
    return true;
}

static void find_twins(PmuPlan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        for (size_t k = 0; k < plan->count; k++)
            plan->events[i].event.one_core_type |=
                replay_events_are_twins(&plan->events[i].event, &plan->events[k].event);
}

/* An event of a task is enabled while that runs, so the longest such time is the task clock. */
static void take_counts(ReplayPlan *replay)
{
    const struct perf_events *events = &replay->file->events;
    struct pmu_totals *totals = &replay->totals;
    for (guint i = 0; i < events->all->len; i++) {
        struct perf_count count =
            perf_counts_total(&replay->survey->counts, perf_events_at(events, i));
        if (replay->sources[i] != REPLAY_NO_SOURCE)
            totals->cpu_time = MAX(totals->cpu_time, count.enabled);
    }
    for (guint i = 0; i < events->all->len; i++) {
        struct perf_count count =
            perf_counts_total(&replay->survey->counts, perf_events_at(events, i));
        if (replay->sources[i] == REPLAY_NO_SOURCE)
            continue;
        totals->values[replay->sources[i] - 1] = count.value;
        totals->running[replay->sources[i] - 1] =
            (uint64_t)((unsigned __int128)totals->cpu_time * MIN(count.running, count.enabled) /
                       MAX(count.enabled, 1));
    }
}

static const char *list_skipped(const ReplayPlan *replay, uint64_t fields)
{
    const PerfSurvey *survey = replay->survey;
    const struct {
        uint64_t is_there;
        const char *what;
    } parts[] = {
        {survey->has_hardware_trace, "a hardware trace, such as Intel PT"},
        {fields & PERF_SAMPLE_BRANCH_STACK, "branch stacks (LBR)"},
        {fields & PERF_SAMPLE_RAW, "the fields of tracepoints, or other raw data"},
        {fields & PERF_SAMPLE_WEIGHT_TYPE, "the latencies and addresses of memory accesses"},
        {fields & PERF_SAMPLE_REGS_INTR, "the registers at each interrupt"},
        {survey->has_guests, "the addresses of samples in virtual machines"},
        {survey->strays, "samples of events that it does not describe"},
        {survey->counts.has_intervals, "the counts of single intervals"},
    };
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].is_there)
            g_string_append_printf(list, "%s%s", list->len ? "; " : "", parts[i].what);
    return g_string_chunk_insert(replay->text, list->str);
}

static void describe(ReplayPlan *replay)
{
    const struct perf_features *features = &replay->file->features;
    const PerfSurvey *survey = replay->survey;
    struct event_source_facts *facts = &replay->facts;
    uint64_t fields = 0;
    bool has_chains = false;
    for (guint i = 0; i < replay->file->events.all->len; i++) {
        const struct perf_event *event = perf_events_at(&replay->file->events, i);
        uint64_t own = perf_survey_tally(survey, event).samples ? event->attr.sample_type : 0;
        fields |= own;
        has_chains |= own & PERF_SAMPLE_CALLCHAIN && !(own & PERF_SAMPLE_STACK_USER);
        facts->abilities.no_cpus |= own && !(own & PERF_SAMPLE_CPU);
        facts->origin.left_out_children |= own && !event->attr.inherit && survey->has_forks &&
                                           !survey->is_system_wide && !(own & PERF_SAMPLE_CPU);
        facts->origin.kept_only_end |= own && event->attr.write_backward;
        if (own & PERF_SAMPLE_STACK_USER)
            facts->origin.copy_bytes = MAX(facts->origin.copy_bytes, event->attr.sample_stack_user);
    }
    replay->plan->any_stacks = fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
    facts->abilities.waits = replay->plan->waits = survey->has_switches;
    replay->plan->waking.problem = "perf's records of switches do not tell them";

    g_autofree char *recorder =
        g_strconcat("perf", features->version ? " " : NULL, features->version, NULL);
    facts->origin.recorder = g_string_chunk_insert(replay->text, recorder);
    facts->origin.skipped = list_skipped(replay, fields);
    facts->origin.was_cut = survey->was_cut;
    facts->abilities.cpu_time = is_counted(replay) && !survey->is_system_wide;
    facts->abilities.stack_roots = !has_chains;
    facts->abilities.names = true;
    facts->abilities.no_readings = !is_counted(replay);
    facts->abilities.no_times = is_counted(replay) ? !survey->counts.elapsed : !survey->last_time;
    facts->machine = replay_machine_describe(features, &replay->backend.machine.cpu);
    facts->cpu_limit = CLAMP(features->online_cpus, survey->highest_cpu + 1, PERF_MOST_CPUS);
    facts->page_size = USUAL_PAGE_BYTES;
    facts->memory_bytes = features->memory_bytes;
}

/* With --delay, perf has only an event without samples start with the command. */
static uint64_t find_delay(const ReplayPlan *replay)
{
    const PerfSurvey *survey = replay->survey;
    bool is_delayed = false;
    for (guint i = 0; i < replay->file->events.all->len; i++) {
        const struct perf_event *event = perf_events_at(&replay->file->events, i);
        if (event->attr.enable_on_exec && !replay_event_is_carrier(event))
            return 0;
        is_delayed |= event->attr.enable_on_exec;
    }
    return is_delayed && survey->first_sample_time && !survey->is_system_wide
               ? survey->first_sample_time - survey->first_time
               : 0;
}

ReplayPlan *replay_plan_new(const PerfFile *file, const PerfSurvey *survey, GError **error)
{
    g_autoptr(ReplayPlan) replay = g_new(ReplayPlan, 1);
    *replay = (ReplayPlan){file,
                           survey,
                           g_new(PmuPlan, 1),
                           {"perf.data", .machine.cpu = replay_machine_cpu(&file->features)},
                           .sources = g_new(uint32_t, file->events.all->len),
                           .text = g_string_chunk_new(256)};
    /* A sample that came late and landed in the kernel stays there, as it does for perf. */
    *replay->plan = (PmuPlan){&replay->backend, .kernel_permitted = true, .keeps_code = true};
    if (!take_events(replay, error))
        return NULL;
    find_twins(replay->plan);
    if (is_counted(replay))
        take_counts(replay);
    describe(replay);
    replay->delay_ns = find_delay(replay);
    return g_steal_pointer(&replay);
}

void replay_plan_free(ReplayPlan *replay)
{
    pmu_plan_free(replay->plan);
    g_free(replay->sources);
    g_string_chunk_free(replay->text);
    g_free(replay);
}

struct preamble replay_plan_preamble(const ReplayPlan *replay)
{
    const char *command_line = replay->file->features.command_line;
    return (struct preamble){
        replay->plan,
        command_line ? command_line : "a recording by perf",
        {replay->survey->is_system_wide ? PMU_TARGET_SYSTEM : PMU_TARGET_PROCESSES},
        replay->delay_ns};
}

uint64_t replay_plan_period(const ReplayPlan *replay, uint32_t source)
{
    return source ? replay->plan->events[source - 1].event.period : replay->plan->timer_period_ns;
}
