#include "profiler/analysis/query/query.h"

/* A query with its names resolved against one table. */
typedef struct plan {
    const struct query *query;
    const Table *table;
    size_t column_count, condition_count, sort_count;
    size_t sources[QUERY_MAX_COLUMNS];
    size_t tested[QUERY_MAX_CONDITIONS];
    size_t sort[QUERY_MAX_SORT];
    bool falls[QUERY_MAX_SORT];
    BoundFilter *filter;
    bool grouped, has_keys;
} Plan;

static void plan_clear(Plan *plan)
{
    g_clear_pointer(&plan->filter, filter_unbind);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

struct row {
    const Plan *plan;
    struct accumulator cells[];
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

static enum unit unit_of(const Plan *plan, size_t index)
{
    const struct query_column *column = &plan->query->columns[index];
    return column->as_share ? UNIT_SHARE
                            : aggregate_unit(column->aggregate,
                                             table_column(plan->table, plan->sources[index])->unit);
}

static bool resolve(const Table *table, const char *name, size_t *index, GError **error)
{
    int found = table_find_column(table, name);
    if (found < 0)
        g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY, "this table has no column '%s'",
                    name);
    *index = (size_t)found;
    return found >= 0;
}

static bool plan_sort(Plan *plan, GError **error)
{
    const struct query *query = plan->query;
    for (size_t i = 0; i < QUERY_MAX_SORT && query->sort[i]; i++) {
        size_t column = 0;
        while (column < plan->column_count &&
               !g_str_equal(title_of(&query->columns[column]), query->sort[i]))
            column++;
        if (column == plan->column_count) {
            g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY,
                        "cannot sort by '%s', which is not in the result", query->sort[i]);
            return false;
        }
        enum direction direction = query->columns[column].direction;
        plan->falls[i] =
            direction ? direction == DIRECTION_FALLING : aggregate_is_amount(unit_of(plan, column));
        plan->sort[plan->sort_count++] = column;
    }
    return true;
}

static bool plan_query(Plan *plan, GError **error)
{
    const struct query *query = plan->query;
    plan->grouped = query->grouped;
    for (size_t i = 0; i < QUERY_MAX_COLUMNS && query->columns[i].source; i++) {
        if (!resolve(plan->table, query->columns[i].source, &plan->sources[i], error))
            return false;
        *(query->columns[i].aggregate ? &plan->grouped : &plan->has_keys) = true;
        plan->column_count++;
    }
    for (size_t i = 0; i < QUERY_MAX_CONDITIONS && query->conditions[i].column; i++) {
        if (!resolve(plan->table, query->conditions[i].column, &plan->tested[i], error))
            return false;
        plan->condition_count++;
    }
    if (query->filter &&
        !(plan->filter = filter_bind(query->filter, query->aliases, plan->table, error)))
        return false;
    return plan_sort(plan, error);
}

static bool row_matches(const Plan *plan, size_t row)
{
    if (plan->table->has_row && !plan->table->has_row(plan->table->source, row))
        return false;
    for (size_t i = 0; i < plan->condition_count; i++) {
        const struct condition *condition = &plan->query->conditions[i];
        int order =
            table_value_compare(table_cell(plan->table, row, plan->tested[i]), condition->value);
        if (condition->relation == COMPARE_EQUAL ? order != 0 : order <= 0)
            return false;
    }
    return !plan->filter || filter_matches(plan->filter, row) != plan->query->drops_matches;
}

static bool is_key(const Plan *plan, size_t column)
{
    return plan->query->columns[column].aggregate == AGGREGATE_NONE;
}

static guint hash_keys(const void *data)
{
    const struct row *row = data;
    guint hash = 0;
    for (size_t i = 0; i < row->plan->column_count; i++)
        if (is_key(row->plan, i))
            hash = hash * 31 + table_value_hash(row->cells[i].value);
    return hash;
}

static gboolean keys_equal(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    for (size_t i = 0; i < a->plan->column_count; i++)
        if (is_key(a->plan, i) && table_value_compare(a->cells[i].value, b->cells[i].value) != 0)
            return false;
    return true;
}

static void read_row(const Plan *plan, size_t index, struct row *row)
{
    for (size_t i = 0; i < plan->column_count; i++)
        row->cells[i].value = table_cell(plan->table, index, plan->sources[i]);
}

static struct value lasting(const Plan *plan, size_t column, struct value value, Table *keeper)
{
    return value.type == VALUE_TEXT &&
                   table_column(plan->table, plan->sources[column])->is_transient
               ? table_copy_text(keeper, value.text)
               : value;
}

static struct row *row_new(const Plan *plan)
{
    struct row *row =
        g_malloc0(sizeof(struct row) + plan->column_count * sizeof(struct accumulator));
    row->plan = plan;
    return row;
}

static struct row *add_row(const Plan *plan, const struct row *keys, GPtrArray *rows, Table *keeper)
{
    struct row *row = row_new(plan);
    for (size_t i = 0; i < plan->column_count; i++)
        if (is_key(plan, i))
            row->cells[i].value = lasting(plan, i, keys->cells[i].value, keeper);
    g_ptr_array_add(rows, row);
    return row;
}

static void add_to_group(const Plan *plan, struct row *group, const struct row *next, Table *keeper)
{
    bool only_adds = plan->table->only_adds && plan->table->only_adds(plan->table->source);
    for (size_t i = 0; i < plan->column_count; i++) {
        enum aggregate aggregate = plan->query->columns[i].aggregate;
        if (aggregate == AGGREGATE_SUM)
            aggregate_add(&group->cells[i], aggregate, unit_of(plan, i), next->cells[i].value);
        else if (aggregate && !only_adds)
            aggregate_add(&group->cells[i], aggregate, unit_of(plan, i),
                          lasting(plan, i, next->cells[i].value, keeper));
    }
}

static GPtrArray *collect_rows(const Plan *plan, Table *keeper)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_keys, keys_equal);
    g_autofree struct row *next = row_new(plan);
    /* Without keys there is one group, even if it is empty. */
    struct row *group = plan->has_keys ? NULL : add_row(plan, next, rows, keeper);
    for (size_t index = 0; index < plan->table->row_count; index++) {
        if (!row_matches(plan, index))
            continue;
        read_row(plan, index, next);
        if (!plan->grouped) {
            add_row(plan, next, rows, keeper);
            continue;
        }
        if (!(group && keys_equal(group, next)) && !(group = g_hash_table_lookup(groups, next))) {
            group = add_row(plan, next, rows, keeper);
            g_hash_table_add(groups, group);
        }
        add_to_group(plan, group, next, keeper);
    }
    for (guint i = 0; i < rows->len; i++)
        for (size_t column = 0; column < plan->column_count; column++)
            aggregate_finish(&((struct row *)rows->pdata[i])->cells[column],
                             plan->query->columns[column].aggregate);
    return rows;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    const Plan *plan = a->plan;
    for (size_t i = 0; i < plan->sort_count; i++) {
        struct value first = a->cells[plan->sort[i]].value;
        struct value second = b->cells[plan->sort[i]].value;
        int order = table_value_compare_as(unit_of(plan, plan->sort[i]), first, second);
        if (order != 0)
            return plan->falls[i] ? -order : order;
    }
    return 0;
}

static void deliver(const Plan *plan, const struct row *row, query_visitor *visit, void *context)
{
    struct value cells[QUERY_MAX_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < plan->column_count; i++) {
        const struct query_column *column = &plan->query->columns[i];
        struct value cell = row->cells[i].value;
        if (column->as_share && cell.type != VALUE_NULL)
            cell = share_value(table_value_number(cell), plan->query->whole);
        if (!column->hidden)
            cells[count++] = cell;
    }
    visit(context, cells);
}

static void deliver_collected(const Plan *plan, Table *keeper, query_visitor *visit, void *context)
{
    g_autoptr(GPtrArray) rows = collect_rows(plan, keeper);
    if (plan->sort_count > 0)
        g_ptr_array_sort(rows, compare_rows);
    for (guint i = 0; i < rows->len && (plan->query->limit == 0 || i < plan->query->limit); i++)
        deliver(plan, rows->pdata[i], visit, context);
}

static Table *shape_of(const Plan *plan)
{
    Table *result = table_new_stored(NULL);
    for (size_t i = 0; i < plan->column_count; i++)
        if (!plan->query->columns[i].hidden)
            table_add_column(result, title_of(&plan->query->columns[i]), unit_of(plan, i));
    return result;
}

Table *query_shape(const struct query *query, const Table *table, GError **error)
{
    g_auto(Plan) plan = {query, table};
    return plan_query(&plan, error) ? shape_of(&plan) : NULL;
}

static void store_row(void *table, const struct value *cells)
{
    table_add_row(table, cells);
}

Table *query_run(const struct query *query, const Table *table, GError **error)
{
    g_auto(Plan) plan = {query, table};
    if (!plan_query(&plan, error))
        return NULL;
    Table *result = shape_of(&plan);
    deliver_collected(&plan, result, store_row, result);
    return result;
}

bool query_visit(const struct query *query, const Table *table, query_visitor *visit, void *context,
                 GError **error)
{
    g_auto(Plan) plan = {query, table};
    if (!plan_query(&plan, error))
        return false;
    if (plan.grouped || plan.sort_count > 0) {
        g_autoptr(Table) keeper = table_new_stored(NULL);
        deliver_collected(&plan, keeper, visit, context);
        return true;
    }
    g_autofree struct row *row = row_new(&plan);
    for (size_t index = 0, left = query->limit ? query->limit : SIZE_MAX;
         index < table->row_count && left > 0; index++) {
        if (!row_matches(&plan, index))
            continue;
        read_row(&plan, index, row);
        deliver(&plan, row, visit, context);
        left--;
    }
    return true;
}
