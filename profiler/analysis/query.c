#include "profiler/analysis/query.h"

/* A query with its names resolved against one table. */
struct plan {
    const struct query *query;
    const Table *table;
    size_t column_count, condition_count, sort_count;
    size_t sources[QUERY_MAX_COLUMNS];
    size_t tested[QUERY_MAX_CONDITIONS];
    size_t sort[G_N_ELEMENTS(((struct query *)NULL)->sort)];
    bool grouped;
};

struct row {
    const struct plan *plan;
    struct value cells[];
};

void query_add_condition(struct query *query, const char *column, enum relation relation,
                         struct value value)
{
    size_t count = 0;
    while (query->conditions[count].column)
        count++;
    g_assert(count + 1 < QUERY_MAX_CONDITIONS);
    query->conditions[count] = (struct condition){column, relation, value};
}

static const char *title_of(const struct query_column *column)
{
    return column->title ? column->title : column->source;
}

static bool resolve(const Table *table, const char *name, size_t *index, GError **error)
{
    int found = table_find_column(table, name);
    if (found < 0)
        g_set_error(error, ANALYSIS_ERROR, 0, "this table has no column '%s'", name);
    *index = (size_t)found;
    return found >= 0;
}

static bool plan_sort(struct plan *plan, GError **error)
{
    const struct query *query = plan->query;
    for (size_t i = 0; i < G_N_ELEMENTS(query->sort) && query->sort[i]; i++) {
        size_t column = 0;
        while (column < plan->column_count &&
               !g_str_equal(title_of(&query->columns[column]), query->sort[i]))
            column++;
        if (column == plan->column_count) {
            g_set_error(error, ANALYSIS_ERROR, 0, "cannot sort by '%s', which is not in the result",
                        query->sort[i]);
            return false;
        }
        plan->sort[plan->sort_count++] = column;
    }
    return true;
}

static bool plan_query(struct plan *plan, GError **error)
{
    const struct query *query = plan->query;
    for (size_t i = 0; i < QUERY_MAX_COLUMNS && query->columns[i].source; i++) {
        if (!resolve(plan->table, query->columns[i].source, &plan->sources[i], error))
            return false;
        plan->grouped |= query->columns[i].aggregate != AGGREGATE_NONE;
        plan->column_count++;
    }
    for (size_t i = 0; i < QUERY_MAX_CONDITIONS && query->conditions[i].column; i++) {
        if (!resolve(plan->table, query->conditions[i].column, &plan->tested[i], error))
            return false;
        plan->condition_count++;
    }
    return plan_sort(plan, error);
}

static bool row_matches(const struct plan *plan, size_t row)
{
    if (plan->table->has_row && !plan->table->has_row(plan->table->source, row))
        return false;
    for (size_t i = 0; i < plan->condition_count; i++) {
        const struct condition *condition = &plan->query->conditions[i];
        int order = value_compare(table_cell(plan->table, row, plan->tested[i]), condition->value);
        if (condition->relation == COMPARE_EQUAL ? order != 0 : order <= 0)
            return false;
    }
    return true;
}

static bool is_key(const struct plan *plan, size_t column)
{
    return plan->query->columns[column].aggregate == AGGREGATE_NONE;
}

static guint hash_keys(const void *data)
{
    const struct row *row = data;
    guint hash = 0;
    for (size_t i = 0; i < row->plan->column_count; i++)
        if (is_key(row->plan, i))
            hash = hash * 31 + value_hash(row->cells[i]);
    return hash;
}

static gboolean keys_equal(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    for (size_t i = 0; i < a->plan->column_count; i++)
        if (is_key(a->plan, i) && value_compare(a->cells[i], b->cells[i]) != 0)
            return false;
    return true;
}

static void accumulate(struct value *total, struct value next, enum aggregate aggregate)
{
    if (aggregate == AGGREGATE_NONE || next.type == VALUE_NULL)
        return;
    if (total->type == VALUE_NULL ||
        (aggregate == AGGREGATE_MIN && value_compare(next, *total) < 0) ||
        (aggregate == AGGREGATE_MAX && value_compare(next, *total) > 0))
        *total = next;
    else if (aggregate == AGGREGATE_SUM && total->type == VALUE_INTEGER)
        total->integer = (int64_t)((uint64_t)total->integer + (uint64_t)next.integer);
    else if (aggregate == AGGREGATE_SUM && total->type == VALUE_REAL)
        total->real += next.real;
}

static GPtrArray *collect_rows(const struct plan *plan)
{
    size_t size = sizeof(struct row) + plan->column_count * sizeof(struct value);
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_keys, keys_equal);
    g_autofree struct row *next = g_malloc0(size);
    next->plan = plan;

    for (size_t index = 0; index < plan->table->row_count; index++) {
        if (!row_matches(plan, index))
            continue;
        for (size_t i = 0; i < plan->column_count; i++)
            next->cells[i] = table_cell(plan->table, index, plan->sources[i]);

        struct row *group = plan->grouped ? g_hash_table_lookup(groups, next) : NULL;
        for (size_t i = 0; group && i < plan->column_count; i++)
            accumulate(&group->cells[i], next->cells[i], plan->query->columns[i].aggregate);
        if (!group) {
            g_ptr_array_add(rows, g_memdup2(next, size));
            if (plan->grouped)
                g_hash_table_add(groups, rows->pdata[rows->len - 1]);
        }
    }
    return rows;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    const struct plan *plan = a->plan;

    for (size_t i = 0; i < plan->sort_count; i++) {
        size_t column = plan->sort[i];
        int order = value_compare(a->cells[column], b->cells[column]);
        if (order != 0)
            return table_column(plan->table, plan->sources[column])->unit == UNIT_TEXT ? order
                                                                                       : -order;
    }
    return 0;
}

static void store_row(const struct plan *plan, const struct row *row, Table *result)
{
    struct value cells[QUERY_MAX_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < plan->column_count; i++) {
        const struct query_column *column = &plan->query->columns[i];
        struct value cell = row->cells[i];
        if (column->as_share && cell.type != VALUE_NULL)
            cell = plan->query->whole > 0 ? real_value(value_number(cell) / plan->query->whole)
                                          : NULL_VALUE;
        if (!column->hidden)
            cells[count++] = cell;
    }
    table_add_row(result, cells);
}

Table *query_run(const struct query *query, const Table *table, GError **error)
{
    struct plan plan = {.query = query, .table = table};
    if (!plan_query(&plan, error))
        return NULL;

    g_autoptr(GPtrArray) rows = collect_rows(&plan);
    if (plan.sort_count > 0)
        g_ptr_array_sort(rows, compare_rows);

    Table *result = table_new_stored(NULL);
    for (size_t i = 0; i < plan.column_count; i++) {
        const struct query_column *column = &query->columns[i];
        if (!column->hidden)
            table_add_column(result, title_of(column),
                             column->as_share ? UNIT_SHARE
                                              : table_column(table, plan.sources[i])->unit);
    }
    for (guint i = 0; i < rows->len && (query->limit == 0 || i < query->limit); i++)
        store_row(&plan, rows->pdata[i], result);
    return result;
}

bool query_visit(const struct query *query, const Table *table, query_visitor *visit, void *context,
                 GError **error)
{
    struct plan plan = {.query = query, .table = table};
    if (!plan_query(&plan, error))
        return false;
    struct value cells[QUERY_MAX_COLUMNS];
    for (size_t row = 0; row < table->row_count; row++) {
        if (!row_matches(&plan, row))
            continue;
        for (size_t i = 0; i < plan.column_count; i++)
            cells[i] = table_cell(table, row, plan.sources[i]);
        visit(context, cells);
    }
    return true;
}
