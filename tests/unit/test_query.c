#include "profiler/analysis/query/query.h"
#include "profiler/analysis/views/view.h"
#include "tests/unit/unit.h"

/* Rows as "cell cell; cell cell; ...", with - for null. */
static char *spell(const Table *table, const char *const *columns)
{
    GString *text = g_string_new(NULL);
    for (size_t row = 0; row < table->row_count; row++) {
        for (const char *const *name = columns; *name; name++) {
            struct value cell = table_cell(table, row, (size_t)table_find_column(table, *name));
            if (cell.type == VALUE_TEXT || cell.type == VALUE_NULL)
                g_string_append(text, cell.type == VALUE_TEXT ? cell.text : "-");
            else
                g_string_append_printf(text, "%g", table_value_number(cell));
            g_string_append(text, name[1] ? " " : "; ");
        }
    }
    return g_string_free(text, false);
}

#define EXPECT_ROWS(table, expected, ...)                                                          \
    do {                                                                                           \
        g_autoptr(Table) rows = (table);                                                           \
        REQUIRE(rows);                                                                             \
        g_autofree char *spelt = spell(rows, (const char *[]){__VA_ARGS__, NULL});                 \
        CU_ASSERT_STRING_EQUAL(spelt, expected);                                                   \
    } while (0)

static Table *fruit(void)
{
    Table *table = table_new_stored(NULL);
    table_add_column(table, "name", UNIT_TEXT);
    table_add_column(table, "box", UNIT_ID);
    table_add_column(table, "kilos", UNIT_COUNT);
    const struct value rows[][3] = {
        {text_value("pear"), integer_value(1), integer_value(2)},
        {text_value("fig"), integer_value(1), NULL_VALUE},
        {text_value("pear"), integer_value(2), integer_value(5)},
        {text_value("pear"), integer_value(1), integer_value(1)},
        {text_value("apple"), integer_value(2), integer_value(3)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        table_add_row(table, rows[i]);
    return table;
}

static void groups_have_any_number_of_keys_and_nulls_stay_null(void)
{
    g_autoptr(Table) table = fruit();
    struct query query = {.columns = {{"name"},
                                      {"box"},
                                      {"kilos", NULL, AGGREGATE_SUM},
                                      {"kilos", "most", AGGREGATE_MAX}},
                          .sort = {"kilos", "name"}};
    EXPECT_ROWS(query_run(&query, table, NULL), "pear 2 5 5; apple 2 3 3; pear 1 3 2; fig 1 - -; ",
                "name", "box", "kilos", "most");
}

static void conditions_limits_and_shares_apply(void)
{
    g_autoptr(Table) table = fruit();
    struct query query = {.columns = {{"kilos", .as_share = true}}, .limit = 2, .whole = 10};
    query_add_condition(&query, "name", COMPARE_EQUAL, text_value("pear"));
    EXPECT_ROWS(query_run(&query, table, NULL), "0.2; 0.5; ", "kilos");
}

static void an_unknown_column_is_named(void)
{
    g_autoptr(Table) table = fruit();
    g_autoptr(GError) error = NULL;
    REQUIRE(!query_run(&(struct query){.columns = {{"colour"}}}, table, &error));
    CU_ASSERT(strstr(error->message, "'colour'") != NULL);
}

/* Ten samples in functions m, a, b and c: 5 of m>a>b>a>b, 3 of m>b and 2 of m>c. */
static Profile *recursive_profile(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    const uint64_t offsets[] = {0, 1, 2, 3, 4};
    const uint32_t names[] = {1, 2, 3, 3, 4};
    const uint32_t none[5] = {0};
    const struct meta context[] = {
        {META_MODULE, .module = {2, "/work"}},
        {META_MAPPING, .mapping = {1, 2, 0x1000, 0x10, 0}},
        {META_STRINGS, .strings = {1, 0, {"m\0a\0b\0c", 8}}},
        {META_SYMBOLS,
         .symbols = {2, {offsets, 5}, {"\1\1\1\1\1", 5}, {names, 5}, {none, 5}, {none, 5}}},
    };
    scratch_trace_add_process(&trace, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(context); i++)
        meta_write(trace.writer, 0, &context[i]);

    const uint64_t stacks[][5] = {
        {0x1002, 0x1002, 0x1004, 0x1002, 0x1001}, {0x1003, 0x1001}, {0x1004, 0x1001}};
    for (int i = 0; i < 10; i++) {
        const uint64_t *frames = stacks[(i >= 5) + (i >= 8)];
        etl_write_sample(trace.writer, 0, 0, 1, &(struct etl_sample){frames[0], 1}, frames,
                         i < 5 ? 5 : 2);
    }
    return scratch_trace_load(&trace);
}

static Table *view(const Profile *profile, const char *name, const char *function, size_t limit)
{
    struct view_request request = {{NULL, -1, -1}, function, limit};
    return view_build(view_find(name), profile, &request, NULL);
}

static void recursion_counts_once_in_a_total(void)
{
    g_autoptr(Profile) profile = recursive_profile();
    EXPECT_ROWS(view(profile, "functions", NULL, 0), "b 0.8 0.8; c 0.2 0.2; m 0 1; a 0 0.5; ",
                "function", "self_share", "total_share");
    EXPECT_ROWS(view(profile, "callers", "b", 0), "a 0.5; m 0.3; ", "function", "total_share");
}

static void a_tree_is_pruned_by_weight_and_can_start_anywhere(void)
{
    g_autoptr(Profile) profile = recursive_profile();
    EXPECT_ROWS(view(profile, "tree", NULL, 6), "0 m; 1 a; 2 b; 3 a; 4 b; 1 b; ", "depth",
                "function");
    EXPECT_ROWS(view(profile, "tree", "b", 0), "b 0.8 0.3; a 0.5 0; b 0.5 0.5; ", "function",
                "total_share", "self_share");
}

CU_TestInfo query_tests[] = {
    TEST(groups_have_any_number_of_keys_and_nulls_stay_null),
    TEST(conditions_limits_and_shares_apply),
    TEST(an_unknown_column_is_named),
    TEST(recursion_counts_once_in_a_total),
    TEST(a_tree_is_pruned_by_weight_and_can_start_anywhere),
    CU_TEST_INFO_NULL,
};
