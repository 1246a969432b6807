#include "profiler/analysis/views/function_cpi.h"

#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/query/query.h"
#include "profiler/analysis/views/selected_samples.h"

static char *key_of(const Table *table, size_t row)
{
    struct value function = table_cell(table, row, (size_t)table_find_column(table, "function"));
    struct value module = table_cell(table, row, (size_t)table_find_column(table, "module"));
    return g_strconcat(module.type == VALUE_TEXT ? module.text : "", "\n",
                       function.type == VALUE_TEXT ? function.text : "", NULL);
}

struct tally {
    double total;
    int64_t samples;
};

static uint32_t source_of(const Profile *profile, enum pmu_role role)
{
    int counter = counter_with_role(profile, role);
    return counter < 0 ? TIMER_SOURCE : profile_counter(profile, (size_t)counter)->source;
}

static void add_events(const Profile *profile, const struct selection *selection,
                       GHashTable *events)
{
    struct query query = {.columns = {{"weight", NULL, AGGREGATE_SUM},
                                      {"count", NULL, AGGREGATE_SUM},
                                      {"function"},
                                      {"module"}}};
    g_autoptr(Table) sums = selected_samples_query(profile, selection, &query, NULL);
    for (size_t row = 0; row < sums->row_count; row++) {
        char *key = key_of(sums, row);
        const struct tally *known = g_hash_table_lookup(events, key);
        struct tally found = known ? *known : (struct tally){0};
        found.total += table_cell(sums, row, 0).real;
        found.samples += table_cell(sums, row, 1).integer;
        g_hash_table_insert(events, key, g_memdup2(&found, sizeof(found)));
    }
}

/* Empty if the role was not sampled. */
static GHashTable *events_by_function(const Profile *profile, struct selection selection,
                                      enum pmu_role role)
{
    GHashTable *events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int counter = counter_with_role(profile, role);
    for (guint i = 0; counter >= 0 && i < profile->counting.counters->len; i++) {
        selection.source = profile_counter(profile, i)->source;
        if (selection.source != TIMER_SOURCE && counter_is_twin(profile, (size_t)counter, i))
            add_events(profile, &selection, events);
    }
    return events;
}

static bool are_enough(const struct tally *events)
{
    return events && events->samples >= CPI_LEAST_SAMPLES;
}

char *function_cpi_find_impossible(const Profile *profile)
{
    enum {
        MOST_INSTRUCTIONS_A_CYCLE = 16,
        SAMPLES_MISSED_BY_CHANCE = 3,
    };
    uint32_t source = source_of(profile, PMU_ROLE_CYCLES);
    if (source == TIMER_SOURCE || !metrics_compute(profile).of[METRIC_CPI].known)
        return NULL;
    const struct selection all = {NULL, -1, -1};
    g_autoptr(GHashTable) cycles = events_by_function(profile, all, PMU_ROLE_CYCLES);
    g_autoptr(GHashTable) instructions = events_by_function(profile, all, PMU_ROLE_INSTRUCTIONS);

    GHashTableIter each;
    void *key;
    void *retired;
    for (g_hash_table_iter_init(&each, instructions);
         g_hash_table_iter_next(&each, &key, &retired);) {
        const struct tally *spent = g_hash_table_lookup(cycles, key);
        double most_cycles = (spent ? spent->total : 0) +
                             SAMPLES_MISSED_BY_CHANCE * profile_source(profile, source)->weight;
        if (are_enough(retired) &&
            ((struct tally *)retired)->total > MOST_INSTRUCTIONS_A_CYCLE * most_cycles)
            return g_strdup(strchr(key, '\n') + 1);
    }
    return NULL;
}

bool function_cpi_is_possible(const Profile *profile)
{
    g_autofree char *misplaced = function_cpi_find_impossible(profile);
    return !misplaced && metrics_compute(profile).of[METRIC_CPI].known;
}

Table *function_cpi_add(const Profile *profile, const struct selection *selection, Table *functions)
{
    g_autoptr(Table) plain = functions;
    bool comparable = function_cpi_is_possible(profile);
    g_autoptr(GHashTable) cycles = events_by_function(profile, *selection, PMU_ROLE_CYCLES);
    g_autoptr(GHashTable) instructions =
        events_by_function(profile, *selection, PMU_ROLE_INSTRUCTIONS);

    size_t place = (size_t)table_find_column(plain, "function");
    Table *result = table_new_stored(NULL);
    for (guint i = 0; i < plain->columns->len; i++) {
        if (i == place)
            table_add_column(result, "cpi", UNIT_RATIO);
        table_add_column(result, table_column(plain, i)->name, table_column(plain, i)->unit);
    }

    for (size_t row = 0; row < plain->row_count; row++) {
        g_autofree char *key = key_of(plain, row);
        const struct tally *over = g_hash_table_lookup(cycles, key);
        const struct tally *under = g_hash_table_lookup(instructions, key);
        struct value cells[QUERY_MAX_COLUMNS + 1];
        for (guint i = 0; i < plain->columns->len; i++)
            cells[i + (i >= place)] = table_cell(plain, row, i);
        cells[place] = comparable && are_enough(over) && are_enough(under)
                           ? real_value(over->total / under->total)
                           : NULL_VALUE;
        table_add_row(result, cells);
    }
    return result;
}
