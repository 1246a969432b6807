#include <unistd.h>

#include "symbolize/demangle.h"
#include "symbolize/symbol_table.h"
#include "symbolize/symbolizer.h"
#include "tests/unit/unit.h"

static void names_lose_parameters_versions_and_clone_suffixes(void)
{
    static const char *const cases[][3] = {
        {"_ZN6shapes4GridIdLi3EE5paintEd", "shapes::Grid<double, 3>::paint", "(double)"},
        {"_ZL4worki.constprop.0.isra.0", "work", "(int)"},
        {"parse.part.0.cold", "parse"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", " #012345"},
        {"main.colder", "main.colder"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"_D5shape4Grid6refineMFiZv", "shape.Grid.refine", "(int)"},
        {"_RNvNtCs1234_4core3fmt5write", "core::fmt::write"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct function_name name = demangle(cases[i][0], false);
        CU_ASSERT_STRING_EQUAL(name.name, cases[i][1]);
        CU_ASSERT(g_strcmp0(name.variant, cases[i][2]) == 0);
        demangle_clear(&name);
    }
}

static const char *symbol_at(SymbolTable *table, uint64_t address)
{
    struct symbol_match match;
    return symbol_table_find(table, address, &match) ? match.name.name : "";
}

static void a_symbol_names_only_what_it_covers(void)
{
    SymbolTable *table = symbol_table_new();
    symbol_table_add(table, "__libc_malloc", 0x100, 0x40, STB_GLOBAL);
    symbol_table_add(table, "malloc", 0x100, 0x40, STB_WEAK);
    symbol_table_add(table, "m", 0x100, 0x40, STB_LOCAL);
    symbol_table_add(table, "inner", 0x110, 0x8, STB_LOCAL);
    symbol_table_add(table, "next", 0x200, 0x40, STB_GLOBAL);
    symbol_table_sort(table);

    CU_ASSERT_STRING_EQUAL(symbol_at(table, 0xff), "");
    CU_ASSERT_STRING_EQUAL(symbol_at(table, 0x100), "malloc");
    CU_ASSERT_STRING_EQUAL(symbol_at(table, 0x112), "inner");
    CU_ASSERT_STRING_EQUAL(symbol_at(table, 0x13f), "malloc");
    CU_ASSERT_STRING_EQUAL(symbol_at(table, 0x140), "");
    symbol_table_free(table);
}

static Symbolizer *kernel_with(const char *kallsyms)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("kallsyms-XXXXXX", &path, NULL));
    REQUIRE(g_file_set_contents(path, kallsyms, -1, NULL));
    Symbolizer *kernel = symbolizer_open_kernel(path, KERNEL_BASE);
    unlink(path);
    return kernel;
}

static const char *kernel_name(Symbolizer *kernel, uint64_t address)
{
    struct symbolized found;
    symbolizer_lookup(kernel, address - KERNEL_BASE, &found);
    return found.depth ? found.frames[0].function : "";
}

static void a_kernel_function_ends_at_the_next_symbol(void)
{
    g_autoptr(Symbolizer) kernel = kernel_with("ffffffffc0000000 t nft_do_chain\t[nf_tables]\n"
                                               "ffffffff81000000 T schedule\n"
                                               "ffffffff81000100 D jiffies\n");
    CU_ASSERT_STRING_EQUAL(kernel_name(kernel, 0xffffffff810000ff), "schedule");
    CU_ASSERT_STRING_EQUAL(kernel_name(kernel, 0xffffffff81000100), "");
    CU_ASSERT_STRING_EQUAL(kernel_name(kernel, 0xffffffffc0000010), "nft_do_chain");
    CU_ASSERT_STRING_EQUAL(kernel_name(kernel, 0xffffffffd0000000), "");
}

static void hidden_kernel_addresses_are_explained(void)
{
    g_autoptr(Symbolizer) kernel = kernel_with("0000000000000000 T schedule\n");
    CU_ASSERT_STRING_EQUAL(kernel_name(kernel, 0xffffffff81000000), "");
    CU_ASSERT(strstr(symbolizer_origin(kernel)->problem, "kptr_restrict") != NULL);
}

CU_TestInfo symbol_tests[] = {
    TEST(names_lose_parameters_versions_and_clone_suffixes),
    TEST(a_symbol_names_only_what_it_covers),
    TEST(a_kernel_function_ends_at_the_next_symbol),
    TEST(hidden_kernel_addresses_are_explained),
    CU_TEST_INFO_NULL,
};
