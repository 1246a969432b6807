#include "profiler/analysis/query/query.h"
#include "tests/unit/unit.h"

static Table *three_rows(void)
{
    static const struct column columns[] = {{"name", UNIT_TEXT, .meaning = ""},
                                            {"time", UNIT_MOMENT, .meaning = ""},
                                            {"size", UNIT_BYTES, .meaning = ""},
                                            {"address", UNIT_ADDRESS, .meaning = ""},
                                            {"row", UNIT_ID},
                                            {0}};
    Table *table = table_new_stored(columns);
    table_add_row(table,
                  (struct value[]){text_value("C:\\a \"b\""), real_value(0.00449),
                                   integer_value(1500), integer_value(-1), integer_value(0)});
    table_add_row(table,
                  (struct value[]){text_value("Notepad"), real_value(0.00456),
                                   integer_value(20 << 20), integer_value(16), integer_value(1)});
    table_add_row(table, (struct value[]){NULL_VALUE, NULL_VALUE, integer_value(0), NULL_VALUE,
                                          integer_value(2)});
    return table;
}

/* The numbers of the rows that match, or the error. */
static char *outcome_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = three_rows();
    g_autoptr(Filter) filter = filter_parse(text, &error);
    g_autoptr(Table) rows =
        filter
            ? query_run(&(struct query){.columns = {PLAIN("row")}, .filter = filter}, table, &error)
            : NULL;
    GString *outcome = g_string_new(error ? error->message : "");
    for (size_t row = 0; rows && row < rows->row_count; row++)
        g_string_append_c(outcome, (char)('0' + table_cell(rows, row, 0).integer));
    return g_string_free(outcome, false);
}

static void test_operators(void)
{
    static const char *const cases[][2] = {
        {"name:=notepad", "1"},
        {"[ Name ]:<>\"Notepad\"", "02"},
        {"name:=\"\"", "2"},
        {"name:=\"C:\\a \"\"b\"\"\"", "0"},
        {"name:~=TEP", "1"},
        {"name:~tep", "1"},
        {"name:~!tep", "02"},
        {"name:~<note", "1"},
        {"name:~>pad", "1"},
        {"name:*N.t", "1"},
        {"name:*ote", ""},
        {"time:=4.5ms", "0"},
        {"time:=4.50ms", ""},
        {"time:=5MS", "1"},
        {"time:<\"4500 us\"", "0"},
        {"time:>=0.0045", "1"},
        {"time:<>4.5ms", "12"},
        {"size:=20MB", "1"},
        {"size:=\"1,500\"", "0"},
        {"size:<=1500", "02"},
        {"address:>0x10", "0"},
        {"size:>0 name:~pad", "1"},
        {"size:=0 OR size:>0 AND name:~pad", "12"},
        {"(size:=0 or size:>0) and name:~pad", "1"},
        {"NOT size:=0 AND NOT(name:~pad)", "0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *outcome = outcome_of(cases[i][0]);
        CU_assertImplementation(g_str_equal(outcome, cases[i][1]), __LINE__, cases[i][0], __FILE__,
                                "", CU_FALSE);
    }
}

static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        {"", "character 1: expected a term"},
        {"name=x", "character 5: expected one of"},
        {"name:=\"x", "character 7: this quote"},
        {"[name:=x", "character 1: this ["},
        {"name:=x AND", "character 12: expected a term"},
        {"(name:=x", "character 1: this ("},
        {"name:=x)", "character 8: this )"},
        {"name:*\"(\"", "character 7: "},
        {"name:=é row:=1", "character 9: there is no column 'row'"},
        {"size:~1", "character 1: size is a number"},
        {"size:>1,5", "character 7: size takes a number"},
        {"time:>5MB", "character 7: time takes a time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *outcome = outcome_of(cases[i][0]);
        CU_assertImplementation(strstr(outcome, cases[i][1]) != NULL, __LINE__, cases[i][0],
                                __FILE__, "", CU_FALSE);
    }
    g_autofree char *deep = g_strnfill(10000, '(');
    g_autofree char *outcome = outcome_of(deep);
    CU_ASSERT_PTR_NOT_NULL(strstr(outcome, "character 65: this is nested"));
}

CU_TestInfo filter_tests[] = {
    {"each operator, unit and connective", test_operators},
    {"a mistake has its place", test_mistakes},
    CU_TEST_INFO_NULL,
};
