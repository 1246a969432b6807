#include "profiler/host/doctor.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/time_units.h"
#include "pmu/events/resolve.h"
#include "pmu/planning/periods.h"
#include "pmu/probe.h"
#include "pmu/settings.h"
#include "profiler/analysis/findings/finding_rules.h"

struct mode {
    const char *name;
    bool sampled, stacks, switches;
};

static const struct mode modes[] = {
    {"counted", false, false, false},
    {"sampled", true, false, false},
    {"stacks", true, true, false},
    {"stacks+switches", true, true, true},
};

enum outcome {
    WORKS,
    MISSING,
    DEAD,
    STARVED,
    WRONG_COUNT,
    SAMPLES_OFF,
    OUTCOME_COUNT,
};

static const struct {
    const char *word, *code, *symptom, *remedy;
} outcomes[OUTCOME_COUNT] = {
    [WORKS] = {"ok"},
    [MISSING] = {"missing"},
    [DEAD] = {"dead", "counter-dead", "runs and counts 0",
              "CPU time does not depend on it. Attach `truecycle doctor --json` to a bug report."},
    [STARVED] = {"starved", "pmu-starved", "does not get a counter",
                 "Look for another profiler, a monitoring agent or a virtual machine that has the "
                 "PMU."},
    [WRONG_COUNT] = {"wrong count", "counter-wrong", "is far from the expected count",
                     "Do not rely on it here. Attach `truecycle doctor --json` to a bug report."},
    [SAMPLES_OFF] = {"samples off", "counter-samples-off", "gives too few or too many samples",
                     "Totals are right, and samples are weighed by them. Single functions are less "
                     "certain."},
};

/* The count that the loop should give, and the factors by which a healthy one may differ. */
struct expectation {
    double count; /* 0 if there is none */
    double low, high;
};

static struct expectation expect(const struct pmu_backend *backend, enum pmu_role role,
                                 uint64_t cpu_time)
{
    double at_nominal = (double)cpu_time * (double)backend->machine.cpu.nominal_hz / 1e9;
    if (backend->modelled_rate)
        return (struct expectation){backend->modelled_rate(role) * (double)cpu_time, 0.9, 1.1};
    if (role == PMU_ROLE_INSTRUCTIONS)
        return (struct expectation){(double)PROBE_LOOP_INSTRUCTIONS, 0.99, 1.01};
    if (role == PMU_ROLE_REF_CYCLES)
        return (struct expectation){at_nominal, 0.6, 1.2};
    return (struct expectation){at_nominal, 0.1, 5}; /* from power saving to turbo */
}

static bool samples_are_off(uint64_t samples, double due)
{
    return fabs((double)samples - due) > due / 4 + 3;
}

/* An event on one type of core. */
struct subject {
    const char *event; /* NULL for the timer */
    unsigned core;
};

struct test {
    const char *event;
    const struct mode *mode;
    double expected, observed, samples_due; /* negative where they do not apply */
    uint64_t samples;
    enum outcome outcome;
    const char *core; /* NULL unless the CPU is hybrid */
};

static struct value figure_cell(double figure)
{
    return figure < 0 ? NULL_VALUE : integer_value(llround(figure));
}

static void add_test(Checkup *checkup, struct test test, GString *failed_modes[OUTCOME_COUNT])
{
    const struct value cells[] = {
        text_value(test.event),
        test.core ? text_value(test.core) : NULL_VALUE,
        text_value(test.mode ? test.mode->name : "any"),
        figure_cell(test.expected),
        figure_cell(test.observed),
        figure_cell(test.samples_due),
        test.samples_due < 0 ? NULL_VALUE : integer_value((int64_t)test.samples),
        text_value(outcomes[test.outcome].word),
    };
    table_add_row(checkup->tests, cells);
    GString *list = failed_modes[test.outcome];
    if (test.mode)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", test.mode->name);
}

static struct test judge_counter(const PmuPlan *plan, const struct probe_result *result)
{
    const struct pmu_event *event = &plan->events[0].event;
    struct pmu_diagnosis diagnosis = probe_diagnosis(plan, result, 0);
    struct expectation expected = expect(plan->backend, event->role, result->totals.cpu_time);
    double coverage = pmu_diagnosis_coverage(&diagnosis);
    double count = (double)result->totals.values[0];

    struct test test = {.expected = expected.count > 0 ? expected.count : -1,
                        .observed = count,
                        .samples_due = event->period ? count / (double)event->period : -1,
                        .samples = result->samples[0]};
    if (pmu_diagnosis_health(&diagnosis) == PMU_DEAD)
        test.outcome = DEAD;
    else if (coverage < 0.9)
        test.outcome = STARVED;
    else if (expected.count > 0 && (count < expected.count * expected.low * coverage ||
                                    count > expected.count * expected.high))
        test.outcome = WRONG_COUNT;
    else if (event->period && samples_are_off(test.samples + result->lost, test.samples_due) &&
             samples_are_off(test.samples, test.samples_due))
        test.outcome = SAMPLES_OFF;
    return test;
}

static struct test judge_timer(const struct probe_result *result)
{
    double due = (double)result->totals.cpu_time / PMU_USUAL_TIMER_PERIOD_NS;
    bool off = samples_are_off(result->timer_samples + result->lost, due);
    return (struct test){NULL, NULL, -1, -1, due, result->timer_samples, off ? SAMPLES_OFF : WORKS};
}

/* `event` is NULL for the timer alone. It is counted in user space, where the loop is all there is.
 */
static PmuPlan *plan_for(const Checkup *checkup, const char *event, const struct mode *mode,
                         GError **error)
{
    g_autoptr(GArray) events = pmu_events_new();
    g_autofree char *list =
        g_strdup_printf("%s:u:%s%s", event ? event : "", mode->stacks ? "stack" : "nostack",
                        mode->switches ? ",context-switches:stack" : "");
    if (event)
        pmu_resolve_defaults(&checkup->backend->machine, list, events);
    struct pmu_plan_request request = {events, mode->sampled ? PMU_USUAL_TIMER_PERIOD_NS : 0,
                                       mode->stacks, .fixed_rate = true};
    return pmu_plan_new(checkup->backend, &request, error);
}

static const char *core_name(const Checkup *checkup, struct subject subject)
{
    const struct pmu_machine *machine = &checkup->backend->machine;
    return subject.event && pmu_machine_is_hybrid(machine) ? machine->cores[subject.core].name
                                                           : NULL;
}

static const char *remedy_for_missing(const struct pmu_machine *machine)
{
    if (machine->core_count > 0)
        return "Profiles by time do not need it.";
    return *machine->cpu.hypervisor
               ? "Profiles by time do not need it. The host of this virtual machine must pass the "
                 "PMU through."
               : "Profiles by time do not need it. `dmesg | grep -i 'perf'` says why the kernel "
                 "has "
                 "found no PMU.";
}

/* Events that are missing for one reason share a finding. */
static void add_missing(Checkup *checkup, const char *event, const char *what)
{
    for (guint i = 0; i < checkup->assessment->findings->len; i++) {
        struct finding *earlier = checkup->assessment->findings->pdata[i];
        if (!g_str_has_suffix(earlier->message, what))
            continue;
        g_autofree char *others =
            g_strndup(earlier->message, strlen(earlier->message) - strlen(what));
        g_free(earlier->message);
        earlier->message = g_strconcat(others, ", ", event, what, NULL);
        return;
    }
    assessment_add(checkup->assessment, "counter-missing", NO_SHARE,
                   remedy_for_missing(&checkup->backend->machine), "%s%s", event, what);
}

static bool try_modes(Checkup *checkup, struct subject subject, const char *name,
                      GString *failed_modes[OUTCOME_COUNT], GError **error)
{
    const char *event = subject.event;
    const char *core = core_name(checkup, subject);
    for (const struct mode *mode = modes + !event; mode < modes + G_N_ELEMENTS(modes); mode++) {
        g_autofree char *bound = core ? g_strdup_printf("%s/%s/", core, event) : g_strdup(event);
        g_autoptr(PmuPlan) plan = plan_for(checkup, bound, mode, error);
        if (!plan)
            return false;
        checkup->permitted = true;
        checkup->kernel_permitted = plan->kernel_permitted;

        const char *problem = event ? plan->events[0].problem : NULL;
        if (problem) {
            add_test(
                checkup,
                (struct test){event, mode == modes ? NULL : mode, -1, -1, -1, 0, MISSING, core},
                failed_modes);
            g_autofree char *what = g_strdup_printf(" cannot be %s: %s.",
                                                    mode->sampled ? "sampled" : "counted", problem);
            add_missing(checkup, name, what);
            return true;
        }
        struct probe_options options = {PROBE_LOOP, mode->switches, core ? 1U << subject.core : 0};
        struct probe_result result;
        if (!pmu_probe(plan, options, &result, error))
            return false;
        struct test test = event ? judge_counter(plan, &result) : judge_timer(&result);
        test.event = event ? event : "timer";
        test.mode = mode;
        test.core = core;
        add_test(checkup, test, failed_modes);
    }
    return true;
}

static char *remedy_for(enum outcome outcome, const GString *working_modes)
{
    if (outcome != DEAD)
        return g_strdup(outcomes[outcome].remedy);
    if (working_modes->len == 0)
        return g_strconcat("It works in no mode, so leave it out with -e. ", outcomes[DEAD].remedy,
                           NULL);
    return g_strconcat("Use a mode in which it works: ", working_modes->str,
                       ". `stat` only counts, and `record --no-stacks` only samples. ",
                       outcomes[DEAD].remedy, NULL);
}

static bool examine_on_core(Checkup *checkup, struct subject subject, GError **error)
{
    const char *core = core_name(checkup, subject);
    g_autofree char *name =
        g_strconcat(subject.event ? subject.event : "The timer", core ? " on " : NULL, core, NULL);
    GString *failed_modes[OUTCOME_COUNT];
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        failed_modes[i] = g_string_new(NULL);
    bool tried = try_modes(checkup, subject, name, failed_modes, error);

    for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
        g_autofree char *remedy = remedy_for(i, failed_modes[WORKS]);
        if (outcomes[i].code && failed_modes[i]->len)
            assessment_add(checkup->assessment, outcomes[i].code, NO_SHARE, remedy,
                           "%s %s in these modes: %s.", name, outcomes[i].symptom,
                           failed_modes[i]->str)
                ->severity = i == SAMPLES_OFF ? VERDICT_GOOD : VERDICT_DEGRADED;
    }
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        g_string_free(failed_modes[i], true);
    return tried;
}

/* On each type of core that we may use. */
static bool examine_source(Checkup *checkup, const char *event, GError **error)
{
    const struct pmu_machine *machine = &checkup->backend->machine;
    if (!event || !pmu_machine_is_hybrid(machine))
        return examine_on_core(checkup, (struct subject){event}, error);
    for (unsigned core = 0; core < machine->core_count; core++)
        if (pmu_probe_may_run_on(machine, 1U << core) &&
            !examine_on_core(checkup, (struct subject){event, core}, error))
            return false;
    return true;
}

static int64_t soft_limit(int resource, rlim_t unit)
{
    struct rlimit limit;
    getrlimit((__rlimit_resource_t)resource, &limit);
    return limit.rlim_cur == RLIM_INFINITY ? -1 : (int64_t)(limit.rlim_cur / unit);
}

static void add_notes(Checkup *checkup)
{
    if (checkup->backend->simulated)
        assessment_add(checkup->assessment, "simulated", NO_SHARE,
                       "Leave out --backend for this machine.",
                       "The CPU and its counters are simulated by %s.", checkup->backend->name);
    if (checkup->permitted && !checkup->kernel_permitted)
        assessment_add(
            checkup->assessment, "user-space-only", NO_SHARE,
            "For the kernel too, run `sudo sysctl kernel.perf_event_paranoid=1`, or use sudo.",
            "Only user space may be profiled, as kernel.perf_event_paranoid is %d.",
            checkup->circumstances.paranoid);
}

Checkup *doctor_examine(const struct pmu_backend *backend)
{
    static const struct column columns[] = {
        {"event", UNIT_TEXT},          {"core_type", UNIT_TEXT}, {"mode", UNIT_TEXT},
        {"expected", UNIT_COUNT},      {"observed", UNIT_COUNT}, {"samples_due", UNIT_COUNT},
        {"samples_taken", UNIT_COUNT}, {"result", UNIT_TEXT},    {0},
    };
    struct utsname system;
    uname(&system);
    Checkup *checkup = g_new(Checkup, 1);
    *checkup = (Checkup){
        .backend = backend,
        .circumstances = pmu_circumstances_now(),
        .kernel = g_strdup(system.release),
        .max_sample_rate = pmu_setting_number(SETTING_MAX_SAMPLE_RATE, -1),
        .mlock_kb = pmu_setting_number("/proc/sys/kernel/perf_event_mlock_kb", -1),
        .locked_memory_kb = soft_limit(RLIMIT_MEMLOCK, 1024),
        .open_files = soft_limit(RLIMIT_NOFILE, 1),
        .tests = table_new_stored(columns),
        .assessment = assessment_new(NULL),
    };

    static const char *const sources[] = {NULL, "cycles", "ref-cycles", "instructions"};
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(sources) && examine_source(checkup, sources[i], &error);
         i++)
        continue;
    if (error) {
        g_auto(GStrv) lines = g_strsplit_set(error->message, "\n", -1);
        for (char **line = lines; *line; line++)
            g_strstrip(*line);
        g_autofree char *explanation = g_strjoinv(" ", lines);
        assessment_add(checkup->assessment, "refused", NO_SHARE, explanation,
                       pmu_plan_refusal(backend)
                           ? "perf_event cannot be used, so there are no counters. record and stat "
                             "use ptrace in its place."
                           : "Nothing can be recorded.")
            ->severity = VERDICT_BAD;
    }
    add_notes(checkup);
    assessment_conclude(checkup->assessment);
    return checkup;
}

void doctor_checkup_free(Checkup *checkup)
{
    table_free(checkup->tests);
    assessment_free(checkup->assessment);
    g_free(checkup->kernel);
    g_free(checkup);
}
