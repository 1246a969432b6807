#include "profiler/analysis/function_cpi.h"

#include "profiler/analysis/counts.h"
#include "profiler/analysis/metrics.h"
#include "profiler/analysis/query.h"

static char *key_of(const Table *table, size_t row)
{
    struct value function = table_cell(table, row, (size_t)table_find_column(table, "function"));
    struct value module = table_cell(table, row, (size_t)table_find_column(table, "module"));
    return g_strconcat(module.type == VALUE_TEXT ? module.text : "", "\n",
                       function.type == VALUE_TEXT ? function.text : "", NULL);
}

/* The events of each function that has enough samples. */
static GHashTable *events_by_function(const Profile *profile, struct selection selection,
                                      enum pmu_role role)
{
    GHashTable *events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int counter = counter_with_role(profile, role);
    selection.source = counter < 0 ? 0 : profile_counter(profile, (size_t)counter)->source;
    if (selection.source == TIMER_SOURCE)
        return events;

    struct query query = {.columns = {{"weight", NULL, AGGREGATE_SUM},
                                      {"count", NULL, AGGREGATE_SUM},
                                      {"function"},
                                      {"module"}}};
    g_autoptr(Table) sums = view_query_samples(profile, &query, &selection, NULL);
    for (size_t row = 0; row < sums->row_count; row++) {
        double weight = table_cell(sums, row, 0).real;
        if (table_cell(sums, row, 1).integer >= CPI_LEAST_SAMPLES)
            g_hash_table_insert(events, key_of(sums, row), g_memdup2(&weight, sizeof(weight)));
    }
    return events;
}

Table *function_cpi_add(const Profile *profile, const struct selection *selection, Table *functions)
{
    g_autoptr(Table) plain = functions;
    bool comparable = metrics_compute(profile).of[METRIC_CPI].known;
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
        const double *over = g_hash_table_lookup(cycles, key);
        const double *under = g_hash_table_lookup(instructions, key);
        struct value cells[QUERY_MAX_COLUMNS + 1];
        for (guint i = 0; i < plain->columns->len; i++)
            cells[i + (i >= place)] = table_cell(plain, row, i);
        cells[place] = comparable && over && under ? real_value(*over / *under) : NULL_VALUE;
        table_add_row(result, cells);
    }
    return result;
}
