/* The headline figures of a comparison: those of whole runs, or what a selection has of them. */
#include "profiler/analysis/compare/compare_steps.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/model/slot_shares.h"
#include "profiler/analysis/views/selected_samples.h"

#define ONLY_OF_WHOLE_RUNS "it is known only for whole runs, and not for a selection"

struct figure_of_run {
    bool known;
    double value;
    const char *reason, *scope;
};

/* A metric, or else the total of the event with this key, perhaps per 1,000 instructions. */
struct subject {
    enum metric_id metric;
    enum pmu_role scope_of; /* the counter whose scope a metric has */
    const char *event;
    bool per_instructions;
};

static struct figure_of_run event_figure(const Profile *profile, size_t run, const char *key)
{
    for (guint i = 0; profile->counting.runs->len && i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (g_ascii_strcasecmp(counter_key(profile, i), key) != 0)
            continue;
        struct count count = counter_total_on_all_cores(profile, profile_run(profile, run), i);
        bool whole_scope = counter->role == PMU_ROLE_SWITCHES; /* also when from resource usage */
        return (struct figure_of_run){count.known, count.value, count.reason,
                                      whole_scope ? NULL : counter_scope(counter)};
    }
    return (struct figure_of_run){.reason = "it was not recorded"};
}

/* Only times can be split among tasks and stretches. A choice that fails is reported later. */
static struct figure_of_run selected_figure(const Profile *profile, const struct choice *choice,
                                            const struct subject *subject)
{
    struct selection selection;
    if (subject->event || profile->recording.counting_only ||
        !choice_resolve(profile, choice, &selection, NULL))
        return (struct figure_of_run){.reason = ONLY_OF_WHOLE_RUNS};
    if (subject->metric == METRIC_ELAPSED && selection.range.until)
        return (struct figure_of_run){
            true, time_in_seconds(MIN(selection.range.until, profile->extent.end) -
                                  selection.range.from)};
    selection.source = profile_source_of_kind(profile, SOURCE_WAIT);
    if (subject->metric == METRIC_CPU_TIME)
        selection.source = TIMER_SOURCE;
    else if (subject->metric != METRIC_WAIT_TIME || !selection.source)
        return (struct figure_of_run){.reason = ONLY_OF_WHOLE_RUNS};

    struct query query = {.columns = {SUM("weight", NULL)}};
    g_autoptr(Table) sum = selected_samples_query(profile, &selection, &query, NULL);
    return (struct figure_of_run){
        true, sum && sum->row_count ? table_value_number(table_cell(sum, 0, 0)) : 0};
}

static struct figure_of_run whole_figure(Comparison *comparison, const Profile *profile, size_t run,
                                         const struct subject *subject)
{
    if (!subject->event) {
        struct metric metric = metrics_of_run(profile, run).of[subject->metric];
        return (struct figure_of_run){
            metric.known, metric.value, g_string_chunk_insert_const(comparison->text, metric.why),
            subject->scope_of ? event_figure(profile, run, pmu_role_name(subject->scope_of)).scope
                              : NULL};
    }
    struct figure_of_run figure = event_figure(profile, run, subject->event);
    if (!figure.known || !subject->per_instructions)
        return figure;

    struct figure_of_run instructions = event_figure(profile, run, "instructions");
    if (!instructions.known || instructions.scope != figure.scope)
        return (struct figure_of_run){.reason = "there are no instructions in the same scope"};
    figure.value *= 1000 / instructions.value;
    return figure;
}

/* If even the whole run lacks it, the selection is not the reason. */
static struct figure_of_run figure_of(Comparison *comparison, const Profile *profile, size_t run,
                                      const struct subject *subject)
{
    struct figure_of_run whole = whole_figure(comparison, profile, run, subject);
    return comparison->selection && whole.known
               ? selected_figure(profile, comparison->choice, subject)
               : whole;
}

/* Unknown if any run lacks it, so that a mean never mixes in a broken counter. */
static struct compared_value gather(Comparison *comparison, const struct side *side,
                                    const struct subject *subject)
{
    struct compared_value value = {0};
    for (guint i = 0; i < side->profiles->len; i++) {
        const Profile *profile = side->profiles->pdata[i];
        for (size_t run = 0; run < metrics_run_count(profile); run++) {
            struct figure_of_run figure = figure_of(comparison, profile, run, subject);
            if (!figure.known)
                return (struct compared_value){.reason = figure.reason};
            if (value.runs.count && figure.scope != value.scope)
                return (struct compared_value){.reason =
                                                   "some runs count the kernel, and some not"};
            series_add(&value.runs, figure.value);
            value.scope = figure.scope;
        }
    }
    return value;
}

static void add(Comparison *comparison, const char *name, enum unit unit, struct subject subject)
{
    if (comparison_metric(comparison, name))
        return;
    struct compared_row *row = comparison_add_row(comparison, comparison->metrics, name, unit);
    for (guint side = 0; side < comparison->sides->len; side++)
        row->values[side] = gather(comparison, comparison_side(comparison, side), &subject);
    comparison_judge(comparison, row, USUAL_CONFIDENCE);
}

static void add_metric(Comparison *comparison, enum metric_id id, enum unit unit,
                       enum pmu_role scope_of)
{
    add(comparison, metric_name(id), unit, (struct subject){id, scope_of});
}

static void add_other_events(Comparison *comparison, const Profile *profile)
{
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (pmu_role_always_counts(pmu_role_named(counter_key(profile, i))) ||
            counter->role == PMU_ROLE_CLOCK || counter->about.slot_part)
            continue;
        g_autofree char *name = g_strdelimit(g_strdup(counter_key(profile, i)), "-", '_');
        g_autofree char *lower = g_ascii_strdown(name, -1);
        add(comparison, name, UNIT_COUNT, (struct subject){.event = counter_key(profile, i)});

        g_autofree char *rate = g_strconcat(name, "_per_1000_instructions", NULL);
        if (strstr(lower, "mis"))
            add(comparison, rate, UNIT_RATIO,
                (struct subject){.event = counter_key(profile, i), .per_instructions = true});
    }
}

static bool any_asked_for_slots(const Comparison *comparison)
{
    bool asked = false;
    for (guint side = 0; side < comparison->sides->len; side++)
        asked |= slot_shares_were_asked(comparison_side(comparison, side)->profiles->pdata[0]);
    return asked;
}

void compare_metrics(Comparison *comparison)
{
    add_metric(comparison, METRIC_ELAPSED, UNIT_SECONDS, PMU_ROLE_NONE);
    add_metric(comparison, METRIC_CPU_TIME, UNIT_SECONDS, PMU_ROLE_NONE);
    add_metric(comparison, METRIC_INSTRUCTIONS, UNIT_COUNT, PMU_ROLE_INSTRUCTIONS);
    add_metric(comparison, METRIC_CPI, UNIT_RATIO, PMU_ROLE_CYCLES);
    add_metric(comparison, METRIC_FREQUENCY, UNIT_RATIO, PMU_ROLE_CYCLES);
    add_metric(comparison, METRIC_CYCLES, UNIT_COUNT, PMU_ROLE_CYCLES);
    add_metric(comparison, METRIC_FREQUENCY_RATIO, UNIT_RATIO, PMU_ROLE_CYCLES);
    for (size_t i = 0; any_asked_for_slots(comparison) && i < SLOT_SHARE_COUNT; i++)
        add_metric(comparison, METRIC_RETIRING + i, UNIT_SHARE, PMU_ROLE_CYCLES);

    const Profile *first = comparison_side(comparison, 0)->profiles->pdata[0];
    if (first->tells.waits) {
        add_metric(comparison, METRIC_WAIT_TIME, UNIT_SECONDS, PMU_ROLE_NONE);
        add_metric(comparison, METRIC_INACTIVE_TIME, UNIT_SECONDS, PMU_ROLE_NONE);
    }
    if (first->tells.faults) {
        add_metric(comparison, METRIC_MAJOR_FAULTS, UNIT_COUNT, PMU_ROLE_NONE);
        add_metric(comparison, METRIC_MINOR_FAULTS, UNIT_COUNT, PMU_ROLE_NONE);
    }
    for (guint side = 0; side < comparison->sides->len; side++) {
        const GPtrArray *profiles = comparison_side(comparison, side)->profiles;
        for (guint i = 0; i < profiles->len; i++)
            add_other_events(comparison, profiles->pdata[i]);
    }
}
