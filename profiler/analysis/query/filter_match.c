/* What a filter means on one table. */
#include <math.h>

#include "profiler/analysis/query/filter.h"

struct bound_term {
    int column; /* -1: always null */
    struct value wanted;
    double precision; /* numbers this close are equal */
};

struct bound_filter {
    const Filter *filter;
    const Table *table;
    struct bound_term terms[];
};

static double factor_of(const char *suffix, enum unit unit, double bare)
{
    static const struct {
        const char *suffix;
        enum unit unit;
        double factor;
    } units[] = {
        {"s", UNIT_SECONDS, 1},      {"ms", UNIT_SECONDS, 1e-3},  {"us", UNIT_SECONDS, 1e-6},
        {"µs", UNIT_SECONDS, 1e-6},  {"ns", UNIT_SECONDS, 1e-9},  {"m", UNIT_SECONDS, 60},
        {"h", UNIT_SECONDS, 3600},   {"B", UNIT_BYTES, 1},        {"KB", UNIT_BYTES, 1 << 10},
        {"MB", UNIT_BYTES, 1 << 20}, {"GB", UNIT_BYTES, 1 << 30}, {"%", UNIT_SHARE, 0.01}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (units[i].unit == (unit == UNIT_MOMENT ? UNIT_SECONDS : unit) &&
            g_ascii_strcasecmp(suffix, units[i].suffix) == 0)
            return units[i].factor;
    return *suffix ? 0 : bare;
}

static bool read_number(const char *text, enum unit unit, double bare, struct bound_term *term)
{
    guint64 address;
    if (g_ascii_strncasecmp(text, "0x", 2) == 0 &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &address, NULL)) {
        term->wanted = integer_value((int64_t)address);
        return true;
    }
    if (unit == UNIT_FLAG &&
        (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)) {
        term->wanted = integer_value(g_ascii_tolower(*text) == 't');
        return true;
    }
    /* WPA groups digits. A comma anywhere else could be a decimal one, and is refused. */
    g_autoptr(GString) digits = g_string_new(text);
    if (g_regex_match_simple("^[1-9][0-9]{0,2}(,[0-9]{3})+([^,0-9][^,]*)?$", text, 0, 0))
        g_string_replace(digits, ",", "", 0);
    char *suffix;
    double number = g_ascii_strtod(digits->str, &suffix);
    double factor = factor_of(suffix + (*suffix == ' '), unit, bare);
    const char *point = memchr(digits->str, '.', (size_t)(suffix - digits->str));
    bool has_fractions = unit == UNIT_SECONDS || unit == UNIT_MOMENT || unit == UNIT_SHARE ||
                         unit == UNIT_RATIO || factor > 1;
    term->wanted = real_value(number * factor);
    term->precision =
        has_fractions ? factor / 2 / pow(10, point ? (double)strspn(point + 1, "0123456789") : 0)
                      : 0;
    return suffix != digits->str && factor > 0 && isfinite(number);
}

static bool bind_term(const Filter *filter, const struct filter_node *node,
                      const struct filter_alias *alias, const Table *table, struct bound_term *term,
                      GError **error)
{
    g_autoptr(GError) absent = NULL;
    term->wanted = text_value(node->value);
    if (alias)
        term->column = alias->column ? table_find_column(table, alias->column) : -1;
    else if ((term->column = table_look_up_column(table, node->name, &absent)) < 0)
        return filter_fail(filter->text, node->name_place, error, "%s", absent->message);
    /* In WPA, a process is "name (pid)". */
    if (!alias && term->column == table_find_column(table, "process") &&
        table_find_column(table, "wpa_process") >= 0 &&
        g_regex_match_simple(" \\([0-9]+\\)$", node->value, 0, 0))
        term->column = table_find_column(table, "wpa_process");
    enum unit unit = term->column < 0 ? UNIT_TEXT : table_column(table, (size_t)term->column)->unit;
    if (unit == UNIT_TEXT || (!*node->value && node->test <= FILTER_UNEQUAL))
        return true;
    if (node->test >= FILTER_CONTAINS)
        return filter_fail(filter->text, node->name_place, error,
                           "%s is a number, and this test is for text", node->name);
    return read_number(node->value, unit, alias ? alias->unit : 1, term) ||
           filter_fail(filter->text, node->value_place, error, "%s takes %s", node->name,
                       unit == UNIT_SECONDS || unit == UNIT_MOMENT ? "a time, such as 1.5s or 20ms"
                                                                   : "a number");
}

BoundFilter *filter_bind(const Filter *filter, const struct filter_alias *aliases,
                         const Table *table, GError **error)
{
    g_autoptr(BoundFilter) bound =
        g_malloc0(sizeof(BoundFilter) + filter->terms->len * sizeof(struct bound_term));
    bound->filter = filter;
    bound->table = table;
    for (guint i = 0; i < filter->terms->len; i++)
        if (!bind_term(filter, filter->terms->pdata[i], aliases ? &aliases[i] : NULL, table,
                       &bound->terms[i], error))
            return NULL;
    return g_steal_pointer(&bound);
}

void filter_unbind(BoundFilter *bound)
{
    g_free(bound);
}

static bool text_passes(const struct filter_node *node, const char *text)
{
    size_t length = strlen(node->value);
    switch (node->test) {
    case FILTER_STARTS:
        return g_ascii_strncasecmp(text, node->value, length) == 0;
    case FILTER_ENDS:
        return strlen(text) >= length &&
               g_ascii_strcasecmp(text + strlen(text) - length, node->value) == 0;
    case FILTER_MATCHES:
        return g_regex_match(node->pattern, text, 0, NULL);
    default:
        return (strcasestr(text, node->value) != NULL) == (node->test == FILTER_CONTAINS);
    }
}

static int order_of(struct value cell, struct value wanted)
{
    if (cell.type == VALUE_TEXT)
        return g_ascii_strcasecmp(cell.text, wanted.text);
    return table_value_compare_as(UNIT_ADDRESS, cell,
                                  wanted); /* a wanted integer was given in hex */
}

static bool term_matches(const BoundFilter *bound, const struct filter_node *node, size_t row)
{
    const struct bound_term *term = &bound->terms[node->term];
    struct value cell =
        term->column < 0 ? NULL_VALUE : table_cell(bound->table, row, (size_t)term->column);
    if (node->test >= FILTER_CONTAINS)
        return text_passes(node, cell.type == VALUE_TEXT ? cell.text : "");
    if (cell.type == VALUE_NULL || term->wanted.type == VALUE_NULL)
        return node->test <= FILTER_UNEQUAL &&
               (cell.type == term->wanted.type) == (node->test == FILTER_EQUAL);
    int order = order_of(cell, term->wanted);
    switch (node->test) {
    case FILTER_LESS:
        return order < 0;
    case FILTER_AT_MOST:
        return order <= 0;
    case FILTER_GREATER:
        return order > 0;
    case FILTER_AT_LEAST:
        return order >= 0;
    default:
        return (order == 0 || fabs(table_value_number(cell) - table_value_number(term->wanted)) <
                                  term->precision) == (node->test == FILTER_EQUAL);
    }
}

static bool node_matches(const BoundFilter *bound, const struct filter_node *node, size_t row)
{
    if (!node->children)
        return term_matches(bound, node, row);
    for (guint i = 0; i < node->children->len; i++)
        if (node_matches(bound, node->children->pdata[i], row) != (node->test == FILTER_ALL))
            return node->test == FILTER_ANY;
    return node->test != FILTER_ANY;
}

bool filter_matches(const BoundFilter *bound, size_t row)
{
    return node_matches(bound, bound->filter->root, row);
}
