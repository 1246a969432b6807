/* Symbols of one name: the pieces of a function, and the static functions of several files. */
#include "symbolize/symbol_table_parts.h"

static uint32_t *first_with_stem(SymbolTable *table, const char *raw_name)
{
    size_t length = demangle_stem_length(raw_name);
    return pair_map_slot(&table->by_stem, g_string_hash(&(GString){(char *)raw_name, length}),
                         (uint32_t)length);
}

struct symbol *symbol_next_namesake(SymbolTable *table, const char *raw_name,
                                    const struct symbol *last)
{
    for (guint i = table->by_stem.count ? 0 : table->symbols->len; i > 0; i--) {
        uint32_t *first = first_with_stem(table, symbol_numbered(table, i - 1)->raw_name);
        symbol_numbered(table, i - 1)->next_namesake = *first;
        *first = i;
    }
    size_t length = demangle_stem_length(raw_name);
    for (uint32_t next = last ? last->next_namesake : *first_with_stem(table, raw_name); next;) {
        struct symbol *symbol = symbol_numbered(table, next - 1);
        if (strncmp(symbol->raw_name, raw_name, length) == 0)
            return symbol;
        next = symbol->next_namesake;
    }
    return NULL;
}

void symbol_find_home(SymbolTable *table, struct symbol *symbol, struct symbol_match *match)
{
    if (symbol->binding != STB_LOCAL || !symbol->is_function)
        return;
    bool has_global = false;
    bool has_neighbour = false; /* a whole function, from a file of the same name */
    for (struct symbol *other = NULL;
         (other = symbol_next_namesake(table, symbol->raw_name, other));) {
        if (other->start == symbol->start || demangle_is_piece(other->raw_name))
            continue;
        /* The linker makes a hidden function local, and lists it under no file. */
        has_global |= other->binding != STB_LOCAL || !other->file;
        has_neighbour |= other->binding == STB_LOCAL && g_strcmp0(other->file, symbol->file) == 0;
    }
    bool is_piece = demangle_is_piece(symbol->raw_name);
    match->home = is_piece && has_global && !has_neighbour ? NULL : symbol->file;
    match->has_twin = !is_piece && has_neighbour;
}
