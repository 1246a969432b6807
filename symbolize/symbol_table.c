#include "symbolize/symbol_table.h"

#include "symbolize/demangle.h"
#include "symbolize/ranges.h"

/* How far back to look for a symbol that encloses the labels and smaller symbols inside it. */
enum {
    MAX_NESTED = 16
};

struct symbol {
    const char *raw_name;
    char *name; /* demangled at its first use */
    uint8_t binding;
    bool has_size;
};

struct symbol_table {
    GArray *symbols;
    GArray *ranges; /* whose items index `symbols` */
    bool sorted;
    bool dynamic_only;
    bool of_variables;
};

static void symbol_clear(void *data)
{
    g_free(((struct symbol *)data)->name);
}

SymbolTable *symbol_table_new(void)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->symbols = g_array_new(false, false, sizeof(struct symbol));
    g_array_set_clear_func(table->symbols, symbol_clear);
    table->ranges = ranges_new();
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
    g_free(table);
}

static void add(SymbolTable *table, struct symbol symbol, uint64_t start, uint64_t end)
{
    ranges_add(table->ranges, start, end, table->symbols->len);
    g_array_append_val(table->symbols, symbol);
    table->sorted = false;
}

void symbol_table_add(SymbolTable *table, const char *name, uint64_t start, uint64_t size,
                      unsigned binding)
{
    add(table, (struct symbol){.raw_name = name, .binding = (uint8_t)binding, .has_size = true},
        start, start + size);
}

static void add_elf_symbol(SymbolTable *table, Elf *elf, const GElf_Sym *entry, const char *name)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    GElf_Shdr section;
    bool is_wanted = table->of_variables
                         ? type == STT_OBJECT && entry->st_size > 0
                         : type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
    /* arm64's $x and $d only mark where code and data begin. */
    if (!is_wanted || !name || !*name || *name == '$' || entry->st_shndx == SHN_UNDEF ||
        !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
        !(section.sh_flags & (table->of_variables ? SHF_WRITE : SHF_EXECINSTR)))
        return;

    struct symbol symbol = {
        .raw_name = name, .binding = GELF_ST_BIND(entry->st_info), .has_size = entry->st_size > 0};
    add(table, symbol, entry->st_value,
        symbol.has_size ? entry->st_value + entry->st_size : section.sh_addr + section.sh_size);
}

bool symbol_table_add_elf(SymbolTable *table, Elf *elf, GElf_Word section_type)
{
    guint before = table->ranges->len;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != section_type)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++)
            add_elf_symbol(table, elf, &entry, elf_strptr(elf, header.sh_link, entry.st_name));
    }
    table->dynamic_only = section_type == SHT_DYNSYM;
    return table->ranges->len > before;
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
    return &g_array_index(table->symbols, struct symbol, range->item);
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

bool symbol_table_find(SymbolTable *table, uint64_t address, struct symbol_match *match)
{
    if (!table->sorted)
        ranges_sort(table->ranges);
    table->sorted = true;

    const struct range *range = best_range(table, address);
    if (!range)
        return false;
    struct symbol *symbol = symbol_of(table, range);
    if (!symbol->name)
        symbol->name = demangle(symbol->raw_name);
    *match = (struct symbol_match){symbol->name, range->start, demangle_is_needed(symbol->raw_name),
                                   symbol->has_size, !table->dynamic_only};
    return true;
}
