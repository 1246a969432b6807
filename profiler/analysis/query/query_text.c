#include "profiler/analysis/query/query_text.h"

#define fail(error, ...)                                                                           \
    (g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY, __VA_ARGS__), false)

static const char *const aggregate_names[] = {"", "sum", "min", "max", "avg", "count", "unique"};

struct builder {
    struct query *query;
    const Table *table;
    GStringChunk *text;
    size_t count;
};

static GStrv split(const char *list)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word))
            g_strv_builder_add(items, *word);
    return g_strv_builder_end(items);
}

static enum unit unit_of(const struct builder *builder, const struct query_column *column)
{
    return table_column(builder->table, (size_t)table_find_column(builder->table, column->source))
        ->unit;
}

static bool parse_column(const struct builder *builder, const char *item,
                         struct query_column *column, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*item ? item : " ", ":", 2);
    int index = table_look_up_column(builder->table, g_strstrip(parts[0]), error);
    if (index < 0)
        return false;
    *column = (struct query_column){table_column(builder->table, (size_t)index)->name};
    if (!parts[1])
        return true;
    for (enum aggregate each = AGGREGATE_SUM; each <= AGGREGATE_UNIQUE; each++)
        if (g_ascii_strcasecmp(g_strstrip(parts[1]), aggregate_names[each]) == 0)
            column->aggregate = each;
    if (!column->aggregate)
        return fail(error, "'%s' must end in :sum, :min, :max, :avg, :count or :unique", item);
    enum unit unit = unit_of(builder, column);
    if ((column->aggregate == AGGREGATE_SUM || column->aggregate == AGGREGATE_AVERAGE) &&
        (unit == UNIT_TEXT || unit == UNIT_ADDRESS))
        return fail(error, "%s is no amount, so it has no :%s; try :count or :unique",
                    column->source, parts[1]);
    g_autofree char *title =
        g_strconcat(column->source, ":", aggregate_names[column->aggregate], NULL);
    column->title = g_string_chunk_insert(builder->text, title);
    return true;
}

static struct query_column *find(const struct builder *builder, const struct query_column *wanted,
                                 bool any_aggregate)
{
    for (size_t i = 0; i < builder->count; i++) {
        struct query_column *column = &builder->query->columns[i];
        if (column->source == wanted->source &&
            (any_aggregate || column->aggregate == wanted->aggregate))
            return column;
    }
    return NULL;
}

static struct query_column *add(struct builder *builder, const struct query_column *column,
                                GError **error)
{
    struct query_column *known = find(builder, column, false);
    if (known)
        return known;
    if (builder->count + 1 == QUERY_MAX_COLUMNS) {
        (void)fail(error, "a query may have at most %d columns", QUERY_MAX_COLUMNS - 1);
        return NULL;
    }
    builder->query->columns[builder->count] = *column;
    builder->query->grouped |= column->aggregate != AGGREGATE_NONE;
    return &builder->query->columns[builder->count++];
}

static bool parse_list(struct builder *builder, const char *list, GError **error)
{
    g_auto(GStrv) items = split(list);
    struct query_column column;
    for (char **item = items; *item; item++)
        if (!parse_column(builder, *item, &column, error) || !add(builder, &column, error))
            return false;
    return true;
}

/* Keys that are not among the columns come first. Amounts that are not keys are summed. */
static bool combine(struct builder *result, const struct builder *keys,
                    const struct builder *wanted, GError **error)
{
    for (size_t i = 0; i < keys->count; i++) {
        const struct query_column *key = &keys->query->columns[i];
        if (key->aggregate)
            return fail(error, "--group-by takes plain columns, not '%s'", key->title);
        if (!find(wanted, key, false) && !add(result, key, error))
            return false;
    }
    for (size_t i = 0; i < wanted->count; i++) {
        struct query_column column = wanted->query->columns[i];
        bool is_loose = keys->count > 0 && !column.aggregate && !find(keys, &column, false);
        if (is_loose && !aggregate_is_amount(unit_of(result, &column)))
            return fail(error,
                        "%s differs within a group. Add it to --group-by, or give it :min, :max, "
                        ":count or :unique",
                        column.source);
        column.aggregate = is_loose ? AGGREGATE_SUM : column.aggregate;
        if (!add(result, &column, error))
            return false;
    }
    result->query->grouped |= keys->count > 0;
    return result->count > 0 || fail(error, "--columns names no column");
}

static enum direction take_direction(char **item)
{
    char *last = strrchr(*item, ':');
    if (**item == '-' || **item == '+')
        return *(*item)++ == '-' ? DIRECTION_FALLING : DIRECTION_RISING;
    if (!last || (g_ascii_strcasecmp(last, ":desc") != 0 && g_ascii_strcasecmp(last, ":asc") != 0))
        return DIRECTION_NATURAL;
    *last = '\0';
    return g_ascii_tolower(last[1]) == 'd' ? DIRECTION_FALLING : DIRECTION_RISING;
}

static bool add_order(struct builder *builder, char *item, size_t rank, GError **error)
{
    enum direction direction = take_direction(&item);
    struct query_column wanted;
    if (rank == QUERY_MAX_SORT)
        return fail(error, "--sort takes at most %d columns", QUERY_MAX_SORT);
    if (!parse_column(builder, item, &wanted, error))
        return false;
    struct query_column *column = find(builder, &wanted, false);
    if (!column && !wanted.aggregate)
        column = find(builder, &wanted, true);
    if (!column && builder->query->grouped && !wanted.aggregate &&
        aggregate_is_amount(unit_of(builder, &wanted)))
        wanted.aggregate = AGGREGATE_SUM;
    if (!column && builder->query->grouped != (wanted.aggregate != AGGREGATE_NONE))
        return fail(error, "cannot sort by '%s', since the rows are %sgrouped%s", item,
                    wanted.aggregate ? "not " : "", wanted.aggregate ? "" : " by something else");
    wanted.hidden = true;
    if (!column && !(column = add(builder, &wanted, error)))
        return false;
    column->direction = direction;
    builder->query->sort[rank] = column->title ? column->title : column->source;
    return true;
}

bool query_text_parse(struct query *query, const struct query_text *lists, const Table *table,
                      GStringChunk *text, GError **error)
{
    struct query key_query = {0};
    struct query wanted_query = {0};
    struct builder keys = {&key_query, table, text};
    struct builder wanted = {&wanted_query, table, text};
    struct builder result = {query, table, text};
    const char *defaults = lists->group_by ? lists->group_columns : lists->plain_columns;
    if (!parse_list(&keys, lists->group_by, error) ||
        !parse_list(&wanted, lists->columns ? lists->columns : defaults, error) ||
        !combine(&result, &keys, &wanted, error))
        return false;

    g_auto(GStrv) order = split(lists->sort);
    for (size_t rank = 0; order[rank]; rank++)
        if (!add_order(&result, order[rank], rank, error))
            return false;
    for (size_t i = 0; !query->sort[0] && i < result.count; i++)
        if (query->columns[i].aggregate)
            query->sort[0] =
                query->columns[i].title ? query->columns[i].title : query->columns[i].source;
    return true;
}

bool query_uses(const struct query *query, const Table *table, const char *column)
{
    for (const struct query_column *each = query->columns; each->source; each++)
        if (g_str_equal(each->source, column))
            return true;
    for (guint i = 0; query->filter && i < query->filter->terms->len; i++)
        if (table_look_up_column(table,
                                 ((struct filter_node *)query->filter->terms->pdata[i])->name,
                                 NULL) == table_find_column(table, column))
            return true;
    return false;
}
