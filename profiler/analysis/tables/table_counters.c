/* The table of counters: each one's mean total over the runs, and what follows from it. */
#include <math.h>

#include "base/readable.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/model/series.h"
#include "profiler/analysis/tables/tables.h"

struct mean_count {
    struct count count; /* of the worst run, with the mean's value */
    double margin;
};

static struct mean_count mean_of(const Profile *profile, size_t counter)
{
    struct count worst = {.reason = "the trace ends before its first reading"};
    struct series series = {0};
    for (guint run = 0; run < profile->counting.runs->len; run++) {
        struct count count = counter_total(profile, profile_run(profile, run), counter);
        series_add(&series, count.value);
        if (run > 0 && count.had_no_chance)
            continue;
        if (run == 0 || worst.had_no_chance ||
            (worst.known && (!count.known || count.coverage < worst.coverage)))
            worst = count;
    }
    worst.value = series.mean;
    double margin =
        series.count == 1 && worst.scaled ? worst.margin * worst.value : series_margin(&series);
    return (struct mean_count){worst, worst.known ? margin : -1};
}

/* 0 unless the role has a count in the same scope. */
static double partner_total(const Profile *profile, const struct counter *counter,
                            enum pmu_role role)
{
    int index = counter_with_role(profile, role);
    if (index < 0 || counter->about.one_core_type ||
        counter_scope(profile_counter(profile, (size_t)index)) != counter_scope(counter))
        return 0;
    struct count count = mean_of(profile, (size_t)index).count;
    return count.known ? count.value : 0;
}

static void describe_rate(GString *note, const Profile *profile, const struct metrics *metrics,
                          const struct counter *counter, double value)
{
    static const enum pmu_role whole_of[PMU_ROLE_COUNT] = {
        [PMU_ROLE_CACHE_MISSES] = PMU_ROLE_CACHE_REFERENCES,
        [PMU_ROLE_BRANCH_MISSES] = PMU_ROLE_BRANCHES,
    };
    double seconds = metrics->of[METRIC_CPU_TIME].value;
    double cycles = partner_total(profile, counter, PMU_ROLE_CYCLES);
    double instructions = partner_total(profile, counter, PMU_ROLE_INSTRUCTIONS);
    double whole =
        whole_of[counter->role] ? partner_total(profile, counter, whole_of[counter->role]) : 0;

    if (counter->role == PMU_ROLE_CLOCK)
        g_string_append(note, "nanoseconds");
    else if (counter->role == PMU_ROLE_CYCLES && metrics->of[METRIC_FREQUENCY].known &&
             value == metrics->of[METRIC_CYCLES].value)
        g_string_append_printf(note, "%.2f GHz", metrics->of[METRIC_FREQUENCY].value);
    else if (counter->role == PMU_ROLE_REF_CYCLES && profile->machine.nominal_hz)
        g_string_append_printf(note, "%s at the nominal rate",
                               readable_seconds(value / (double)profile->machine.nominal_hz).text);
    else if (counter->role == PMU_ROLE_INSTRUCTIONS && cycles > 0)
        g_string_append_printf(note, "%.2f a cycle", value / cycles);
    else if (whole > 0 && instructions > 0)
        g_string_append_printf(note, "%s of %s, %.2f per 1,000 instructions",
                               readable_share(value / whole).text,
                               pmu_role_name(whole_of[counter->role]), value / instructions * 1000);
    else if (whole > 0)
        g_string_append_printf(note, "%s of %s", readable_share(value / whole).text,
                               pmu_role_name(whole_of[counter->role]));
    else if (seconds > 0)
        g_string_append_printf(note, "%s a second of CPU time",
                               readable_large(value / seconds).text);
}

static char *describe(const Profile *profile, const struct metrics *metrics,
                      const struct counter *counter, struct count count)
{
    GString *note = g_string_new(NULL);
    if (!count.known) {
        g_string_printf(note, "not counted: %s", count.reason);
        return g_string_free(note, false);
    }
    if (count.scaled)
        g_string_printf(note, "scaled from %s; ", readable_share(count.coverage).text);
    else if (count.reason)
        g_string_printf(note, "from %s; ", count.reason);
    describe_rate(note, profile, metrics, counter, count.value);
    return g_string_free(note, false);
}

Table *table_of_counters(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"count", UNIT_COUNT, .meaning = "its total, or the mean of several runs"},
        {"margin_share", UNIT_SHARE,
         .meaning = "half the width of the 95 % interval of a mean or a scaled count"},
        {"event", UNIT_TEXT, .meaning = "its name"},
        {"note", UNIT_TEXT, .meaning = "the total as a rate, or why there is none"},
        {"scaled", UNIT_FLAG, .meaning = "whether it ran for only a part of the time"},
        {"running_share", UNIT_SHARE, .meaning = "that part"},
        {"reason", UNIT_TEXT, .meaning = "why there is no total"},
        {"scope", UNIT_TEXT, .meaning = "user space, the kernel or both"},
        {"definition", UNIT_TEXT, .meaning = "what this CPU counts under that name"},
        {"fixed_counter", UNIT_ID, .meaning = "the number of Intel's fixed counter that it ran on"},
        {0},
    };
    Table *table = table_new_stored(columns);
    const struct metrics metrics = metrics_compute(profile);
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        struct mean_count mean = mean_of(profile, i);
        struct count count = mean.count;
        const struct value cells[] = {
            count.known ? integer_value(llround(count.value)) : NULL_VALUE,
            mean.margin >= 0 && count.value > 0 ? real_value(mean.margin / count.value)
                                                : NULL_VALUE,
            text_value(counter->about.name),
            table_take_text(table, describe(profile, &metrics, counter, count)),
            integer_value(count.scaled),
            *counter->about.problem ? NULL_VALUE : real_value(count.coverage),
            count.known ? NULL_VALUE : text_value(count.reason),
            text_value(counter_scope(counter)),
            text_value(counter->about.meaning),
            counter->about.fixed_counter < 0 ? NULL_VALUE
                                             : integer_value(counter->about.fixed_counter),
        };
        table_add_row(table, cells);
    }
    return table;
}
