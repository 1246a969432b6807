#include "symbolize/ranges.h"
#include "symbolize/symbol_table_parts.h"

/* How far back to look for a symbol that encloses the labels and smaller symbols inside it. */
enum {
    MAX_NESTED = 16
};

static void symbol_clear(void *data)
{
    demangle_clear(&((struct symbol *)data)->name);
}

static void fold_free(void *fold)
{
    demangle_clear(fold);
    g_free(fold);
}

SymbolTable *symbol_table_new(void)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->symbols = g_array_new(false, false, sizeof(struct symbol));
    g_array_set_clear_func(table->symbols, symbol_clear);
    table->ranges = ranges_new();
    table->folds = g_hash_table_new_full(NULL, NULL, NULL, fold_free);
    return table;
}

SymbolTable *symbol_table_new_for_variables(void)
{
    SymbolTable *table = symbol_table_new();
    table->of_variables = true;
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    g_array_unref(table->symbols);
    g_array_unref(table->ranges);
    g_hash_table_unref(table->folds);
    pair_map_clear(&table->by_stem);
    g_free(table);
}

void symbol_add(SymbolTable *table, struct symbol symbol, uint64_t end)
{
    ranges_add(table->ranges, symbol.start, end, table->symbols->len);
    g_array_append_val(table->symbols, symbol);
}

void symbol_table_add(SymbolTable *table, const char *name, uint64_t start, uint64_t size,
                      unsigned binding)
{
    symbol_add(table,
               (struct symbol){name, .start = start, .binding = (uint8_t)binding, .has_size = true},
               start + size);
}

/* Of two names for one address: the public one, with the fewest underscores, then the shortest. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
    if (a->has_size != b->has_size)
        return a->has_size;
    if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
        return b->binding == STB_LOCAL;

    size_t a_underscores = strspn(a->raw_name, "_");
    size_t b_underscores = strspn(b->raw_name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    size_t a_length = strcspn(a->raw_name, "@");
    size_t b_length = strcspn(b->raw_name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a->raw_name, b->raw_name) < 0;
}

static struct symbol *symbol_of(const SymbolTable *table, const struct range *range)
{
    return symbol_numbered(table, range->item);
}

static const struct range *best_range(const SymbolTable *table, uint64_t address)
{
    const struct range *best = NULL;
    guint index = ranges_count_up_to(table->ranges, address);
    uint64_t nearest_start =
        index ? g_array_index(table->ranges, struct range, index - 1).start : 0;

    for (guint passed = 0; index > 0 && passed < MAX_NESTED;) {
        const struct range *range = &g_array_index(table->ranges, struct range, --index);
        const struct symbol *symbol = symbol_of(table, range);
        bool is_alias = best && range->start == best->start;
        if (best && !is_alias && symbol_of(table, best)->has_size)
            break;
        passed += range->start != nearest_start && !is_alias;
        if (address >= range->end || (!symbol->has_size && range->start != nearest_start))
            continue;
        if (!best || is_better_alias(symbol, symbol_of(table, best)))
            best = range;
    }
    return best;
}

void symbol_table_sort(SymbolTable *table)
{
    ranges_sort(table->ranges);
}

const struct function_name *symbol_name(const SymbolTable *table, struct symbol *symbol)
{
    if (!symbol->name.name)
        symbol->name = demangle(symbol->raw_name, table->is_ada);
    return &symbol->name;
}

bool symbol_table_find(SymbolTable *table, uint64_t address, struct symbol_match *match)
{
    const struct range *range = best_range(table, address);
    if (!range)
        return false;
    struct symbol *symbol = symbol_of(table, range);
    *match = (struct symbol_match){*symbol_name(table, symbol),
                                   range->start,
                                   demangle_is_needed(symbol->raw_name),
                                   symbol->has_size,
                                   !table->dynamic_only,
                                   .end = range->end};
    return true;
}

void symbol_table_find_home(SymbolTable *table, uint64_t address, struct symbol_match *match)
{
    symbol_find_home(table, symbol_of(table, best_range(table, address)), match);
}
