#include "symbolize/symbolizer.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>

#include "symbolize/debug_file.h"
#include "symbolize/debug_info.h"
#include "symbolize/elf_file.h"
#include "symbolize/function_ranges.h"
#include "symbolize/kallsyms.h"
#include "symbolize/mini_debug_info.h"
#include "symbolize/plt.h"
#include "symbolize/spin_loop.h"
#include "symbolize/symbol_table.h"

struct symbolizer {
    struct symbol_origin origin;
    GStringChunk *text;
    ElfFile *file, *debug_file, *mini_debug_file, *shared_debug_file;
    bool uses_bias; /* the origin's, in place of the file's segments */
    SymbolTable *symbols;
    SymbolTable *variables; /* read at the first need */
    DebugInfo *debug_info;
    GArray *function_ranges; /* read at the first address without a symbol */
    GArray *kernel_parts;
};

static Symbolizer *symbolizer_new(const char *path)
{
    Symbolizer *symbolizer = g_new0(Symbolizer, 1);
    symbolizer->text = g_string_chunk_new(4096);
    symbolizer->symbols = symbol_table_new();
    symbolizer->origin =
        (struct symbol_origin){"none", g_string_chunk_insert(symbolizer->text, path), "", ""};
    return symbolizer;
}

static void load_symbols(Symbolizer *symbolizer)
{
    ElfFile *file = symbolizer->file;
    ElfFile *debug = symbolizer->debug_file;
    struct symbol_origin *origin = &symbolizer->origin;

    if (debug && symbol_table_add_elf(symbolizer->symbols, debug->elf, SHT_SYMTAB)) {
        origin->source = "symtab";
        origin->file = debug->path;
    } else if (symbol_table_add_elf(symbolizer->symbols, file->elf, SHT_SYMTAB)) {
        origin->source = "symtab";
    } else {
        /* MiniDebugInfo holds only what .dynsym lacks. */
        if (symbol_table_add_elf(symbolizer->symbols, file->elf, SHT_DYNSYM))
            origin->source = "dynsym";
        symbolizer->mini_debug_file = mini_debug_info_open(file);
        if (symbolizer->mini_debug_file &&
            symbol_table_add_elf(symbolizer->symbols, symbolizer->mini_debug_file->elf, SHT_SYMTAB))
            origin->source = "minidebuginfo";
    }
    plt_add_symbols(file, symbolizer->symbols, symbolizer->text);
}

/* Without the part that dwz has moved out, names would be missing or, from another build, wrong. */
static bool link_shared_dwarf(Symbolizer *symbolizer, const ElfFile *file,
                              const struct debug_search *search)
{
    const char *link;
    const void *id;
    ssize_t size =
        dwelf_dwarf_gnu_debugaltlink(debug_info_dwarf(symbolizer->debug_info), &link, &id);
    if (size <= 0)
        return true;
    g_autofree char *build_id = elf_build_id_to_hex(id, (size_t)size);
    symbolizer->shared_debug_file = debug_file_find_shared(file, link, build_id, search);
    return symbolizer->shared_debug_file &&
           debug_info_set_shared(symbolizer->debug_info, symbolizer->shared_debug_file->elf);
}

static void load_dwarf(Symbolizer *symbolizer, const struct debug_search *search)
{
    struct symbol_origin *origin = &symbolizer->origin;
    ElfFile *file = symbolizer->debug_file ? symbolizer->debug_file : symbolizer->file;
    symbolizer->debug_info = debug_info_open(file->elf, file->path);

    if (symbolizer->debug_info && link_shared_dwarf(symbolizer, file, search)) {
        origin->source = "dwarf";
        origin->file = file->path;
    } else if (symbolizer->debug_info) {
        g_clear_pointer(&symbolizer->debug_info, debug_info_free);
        origin->problem = "the file that dwz split off was not found";
    } else if (elf_file_has_dwarf(file)) {
        origin->problem = "its DWARF is damaged, or of a kind that libdw cannot read";
    } else if (g_str_equal(origin->source, "symtab") ||
               g_str_equal(origin->source, "minidebuginfo")) {
        origin->problem = "no debug information, so no lines or inlined frames";
    } else {
        origin->problem = "stripped, and no matching debug file was found";
    }
}

Symbolizer *symbolizer_open_elf(const struct elf_source *source)
{
    Symbolizer *symbolizer = symbolizer_new(source->path);
    struct symbol_origin *origin = &symbolizer->origin;
    symbolizer->file = elf_file_adopt(source->fd, source->path);
    if (!symbolizer->file) {
        origin->problem = "not an ELF file";
        return symbolizer;
    }
    symbolizer->uses_bias = source->has_bias;
    origin->bias = source->bias;
    origin->has_bias = source->has_bias || elf_file_code_bias(symbolizer->file, &origin->bias);

    g_autoptr(GString) tried = g_string_new(NULL);
    struct debug_search search = {source->root, source->debuginfod, tried};
    GElf_Shdr header;
    if (!elf_file_has_dwarf(symbolizer->file)) {
        g_string_printf(tried, "%s: %s\n", source->path,
                        elf_section(symbolizer->file->elf, ".symtab", &header) ? "no DWARF"
                                                                               : "stripped");
        symbolizer->debug_file = debug_file_find(symbolizer->file, &search);
    }
    load_symbols(symbolizer);
    load_dwarf(symbolizer, &search);
    origin->tried = g_string_chunk_insert(symbolizer->text, tried->str);
    return symbolizer;
}

Symbolizer *symbolizer_open_kernel(const char *kallsyms_path, uint64_t base)
{
    Symbolizer *symbolizer = symbolizer_new(kallsyms_path);
    g_autoptr(GError) error = NULL;
    symbolizer->uses_bias = true;
    symbolizer->origin.bias = base;
    symbolizer->kernel_parts = g_array_new(false, false, sizeof(struct kernel_part));
    if (kallsyms_load(kallsyms_path, symbolizer->symbols, symbolizer->kernel_parts,
                      symbolizer->text, &error))
        symbolizer->origin.source = "kallsyms";
    else
        symbolizer->origin.problem = g_string_chunk_insert(symbolizer->text, error->message);
    return symbolizer;
}

const GArray *symbolizer_kernel_parts(const Symbolizer *symbolizer)
{
    return symbolizer->kernel_parts;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    g_clear_pointer(&symbolizer->kernel_parts, g_array_unref);
    g_clear_pointer(&symbolizer->function_ranges, g_array_unref);
    g_clear_pointer(&symbolizer->debug_info, debug_info_free);
    g_clear_pointer(&symbolizer->shared_debug_file, elf_file_free);
    g_clear_pointer(&symbolizer->mini_debug_file, elf_file_free);
    g_clear_pointer(&symbolizer->debug_file, elf_file_free);
    g_clear_pointer(&symbolizer->file, elf_file_free);
    g_clear_pointer(&symbolizer->variables, symbol_table_free);
    symbol_table_free(symbolizer->symbols);
    g_string_chunk_free(symbolizer->text);
    g_free(symbolizer);
}

const struct symbol_origin *symbolizer_origin(const Symbolizer *symbolizer)
{
    return &symbolizer->origin;
}

/* The start of the .eh_frame entry that covers `address`. */
static bool find_function_start(Symbolizer *symbolizer, uint64_t address, uint64_t *start)
{
    if (!symbolizer->file)
        return false;
    if (!symbolizer->function_ranges)
        symbolizer->function_ranges = function_ranges_read(symbolizer->file);
    const struct range *range = ranges_find(symbolizer->function_ranges, address);
    if (range)
        *start = range->start;
    return range;
}

static bool find_symbol(Symbolizer *symbolizer, uint64_t address, struct symbol_match *match,
                        uint64_t *start)
{
    bool found = symbol_table_find(symbolizer->symbols, address, match);
    if (found && match->has_size)
        return true;

    /* Assembly often leaves the size out. Such a symbol ends where another function starts. */
    bool in_function = find_function_start(symbolizer, address, start);
    return found && (in_function ? *start <= match->start : match->table_is_complete);
}

static void find_variable(Symbolizer *symbolizer, uint64_t address, struct symbolized *result)
{
    if (!symbolizer->variables) {
        SymbolTable *table = symbolizer->variables = symbol_table_new_for_variables();
        if (!(symbolizer->debug_file &&
              symbol_table_add_elf(table, symbolizer->debug_file->elf, SHT_SYMTAB)) &&
            !symbol_table_add_elf(table, symbolizer->file->elf, SHT_SYMTAB))
            symbol_table_add_elf(table, symbolizer->file->elf, SHT_DYNSYM);
    }
    struct symbol_match symbol;
    result->start = address;
    if (!symbol_table_find(symbolizer->variables, address, &symbol))
        return;
    g_autofree char *name = address == symbol.start ? g_strdup(symbol.name)
                                                    : g_strdup_printf("%s+0x%" PRIx64, symbol.name,
                                                                      address - symbol.start);
    result->frames[result->depth++] =
        (struct source_frame){g_string_chunk_insert_const(symbolizer->text, name)};
}

void symbolizer_lookup(Symbolizer *symbolizer, uint64_t file_offset, struct symbolized *result)
{
    uint64_t address = symbolizer->origin.bias + file_offset;
    result->depth = 0;
    result->start = file_offset;
    result->spins = false;
    if (symbolizer->file && file_offset & SYMBOLIZE_VARIABLE) {
        find_variable(symbolizer, file_offset & ~SYMBOLIZE_VARIABLE, result);
        return;
    }
    if (!symbolizer->uses_bias) {
        if (!symbolizer->file || !elf_file_address(symbolizer->file, file_offset, &address))
            return;
        result->start = address;
        result->spins = spin_loop_contains(symbolizer->file, file_offset);
    }

    struct symbol_match symbol;
    bool has_symbol = find_symbol(symbolizer, address, &symbol, &result->start);
    if (symbolizer->debug_info)
        result->depth = debug_info_frames(symbolizer->debug_info, address, result->frames);
    if (result->depth == 0)
        result->frames[result->depth++] = (struct source_frame){0};

    /*
     * In C the symbol is the name that people know: malloc, where DWARF has __libc_malloc. In C++
     * it may be spelt differently from the same function's inlined copies.
     */
    struct source_frame *outermost = &result->frames[result->depth - 1];
    if (has_symbol && !(symbol.demangle_is_needed && outermost->function))
        outermost->function = symbol.name;
    if (!outermost->function)
        result->depth = 0;
}
