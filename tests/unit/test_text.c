#include "base/readable.h"
#include "base/safe_text.h"
#include "profiler/output/text/terminal.h"
#include "profiler/system/command_line.h"
#include "tests/unit/unit.h"

static void expect_owned(char *text, const char *expected)
{
    CU_ASSERT_STRING_EQUAL(text, expected);
    g_free(text);
}

static void control_characters_are_spelt_out(void)
{
    expect_owned(safe_text("a\033[2J\n\xc2\x9b"), "a\\x1b[2J\\x0a\\x9b");
    expect_owned(safe_text("größe\xe2\x80\x8f\xff"), "größe\\u200f\uFFFD");
}

static void long_names_lose_template_arguments_before_anything_else(void)
{
    const struct terminal terminal = {.unicode = true};
    const char *name = "std::map<Key<1>, std::vector<int>>::operator<<";
    expect_owned(terminal_shorten(&terminal, name, 46), name);
    expect_owned(terminal_shorten(&terminal, name, 44),
                 "std::map<Key<…>, std::vector<…>>::operator<<");
    expect_owned(terminal_shorten(&terminal, name, 30), "std::map<…>::operator<<");
    expect_owned(terminal_shorten(&terminal, name, 10), "std…ator<<");
    expect_owned(terminal_shorten(&terminal, "日本語の関数名", 9), "日…関数名");
}

static void figures_never_round_to_nothing_or_to_all(void)
{
    CU_ASSERT_STRING_EQUAL(readable_share(0.0001).text, "<0.1 %");
    CU_ASSERT_STRING_EQUAL(readable_share(0.9999).text, "99.9 %");
    CU_ASSERT_STRING_EQUAL(readable_share(1).text, "100.0 %");
    CU_ASSERT_STRING_EQUAL(readable_time(999600000).text, "1.00 s");
    CU_ASSERT_STRING_EQUAL(readable_time(420000).text, "420 us");
    CU_ASSERT_STRING_EQUAL(readable_count(1234567).text, "1,234,567");
}

static void command_lines_are_quoted_only_where_needed(void)
{
    expect_owned(command_line_join((char *[]){"g++", "-DX=1", "a b", "", "$(x)", NULL}),
                 "g++ -DX=1 'a b' '' '$(x)'");
}

CU_TestInfo text_tests[] = {
    TEST(control_characters_are_spelt_out),
    TEST(long_names_lose_template_arguments_before_anything_else),
    TEST(figures_never_round_to_nothing_or_to_all),
    TEST(command_lines_are_quoted_only_where_needed),
    CU_TEST_INFO_NULL,
};
