/* Functions that a linker or a compiler has folded into one, because their code is the same. */
#include "symbolize/ranges.h"
#include "symbolize/source_frame.h"
#include "symbolize/symbol_table_parts.h"

enum {
    MOST_LISTED = 6
};

/* How C declares a second name for a function, though other functions look like that too. */
static bool may_be_alias(const struct symbol *symbol)
{
    const char *name = symbol->raw_name;
    return !demangle_is_needed(name) && (symbol->binding == STB_WEAK || name[0] == '_');
}

/* A table does not say which names are mere aliases. The C library has thousands. */
static bool is_alias(const SymbolTable *table, const struct symbol *symbol)
{
    const char *name = symbol->raw_name;
    return !symbol->is_function || !symbol->has_size || strchr(name, '@') ||
           g_str_has_suffix(name, ".localalias") || (table->has_c_library && may_be_alias(symbol));
}

/* As __real_open is of open, or cfree of free. */
static bool is_other_spelling(const SymbolTable *table, const struct symbol *a,
                              const struct symbol *b)
{
    const char *first = a->raw_name + strspn(a->raw_name, "_");
    const char *second = b->raw_name + strspn(b->raw_name, "_");
    return (may_be_alias(a) || may_be_alias(b) ||
            (table->has_c_library && !demangle_is_needed(a->raw_name))) &&
           (g_str_has_suffix(first, second) || g_str_has_suffix(second, first));
}

static GPtrArray *members_at(const SymbolTable *table, uint64_t start)
{
    GPtrArray *members = g_ptr_array_new();
    for (guint i = ranges_count_up_to(table->ranges, start - 1); i < table->ranges->len; i++) {
        const struct range *range = &g_array_index(table->ranges, struct range, i);
        struct symbol *symbol = symbol_numbered(table, range->item);
        if (range->start != start)
            break;
        bool is_new = !is_alias(table, symbol);
        for (guint other = 0; is_new && other < MIN(members->len, MOST_LISTED); other++)
            is_new = !is_other_spelling(table, symbol, members->pdata[other]);
        if (is_new)
            g_ptr_array_add(members, symbol);
    }
    return members;
}

/* NULL unless they differ. `first` comes first if it is among them. */
static char *join_distinct(GPtrArray *texts, const char *first)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    if (first && g_ptr_array_find_with_equal_func(texts, first, g_str_equal, NULL))
        g_ptr_array_insert(texts, 0, (void *)first);
    for (guint i = 0; i < texts->len; i++)
        if (g_hash_table_add(seen, texts->pdata[i]) && g_hash_table_size(seen) <= MOST_LISTED)
            g_string_append_printf(list, "%s%s", i ? SYMBOLIZE_FOLD_MARK : "",
                                   (char *)texts->pdata[i]);
    guint count = g_hash_table_size(seen);
    if (count > MOST_LISTED)
        g_string_append_printf(list, SYMBOLIZE_FOLD_MARK "%u more", count - MOST_LISTED);
    return count > 1 ? g_strdup(list->str) : NULL;
}

static struct function_name name_fold(const SymbolTable *table, const GPtrArray *members,
                                      const char *first)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    for (guint i = 0; i < members->len; i++) {
        const struct function_name *name = symbol_name(table, members->pdata[i]);
        g_ptr_array_add(names, name->name);
        g_ptr_array_add(variants, name->variant ? name->variant : "");
    }
    char *list = join_distinct(names, first);
    char *overloads = list ? NULL : join_distinct(variants, NULL);
    return (struct function_name){overloads ? g_strdup(names->pdata[0]) : list, overloads};
}

const struct function_name *symbol_table_fold(SymbolTable *table, uint64_t start, const char *first)
{
    struct function_name *fold = g_hash_table_lookup(table->folds, GSIZE_TO_POINTER(start));
    if (!fold) {
        g_autoptr(GPtrArray) members = members_at(table, start);
        fold = g_new0(struct function_name, 1);
        if (members->len > 1)
            *fold = name_fold(table, members, first);
        g_hash_table_insert(table->folds, GSIZE_TO_POINTER(start), fold);
    }
    return fold->name ? fold : NULL;
}

bool symbol_table_find_folded(SymbolTable *table, const char *raw_name, struct symbol_match *match)
{
    for (struct symbol *symbol = NULL; (symbol = symbol_next_namesake(table, raw_name, symbol));) {
        g_autoptr(GPtrArray) members = members_at(table, symbol->start);
        if (members->len > 1) {
            *match = (struct symbol_match){*symbol_name(table, symbol), symbol->start};
            return true;
        }
    }
    return false;
}

bool symbol_table_may_have_folds(const SymbolTable *table)
{
    uint64_t last_start = 0;
    for (guint i = 0; i < table->ranges->len; i++) {
        const struct range *range = &g_array_index(table->ranges, struct range, i);
        if (is_alias(table, symbol_numbered(table, range->item)))
            continue;
        if (range->start == last_start)
            return true;
        last_start = range->start;
    }
    return false;
}
