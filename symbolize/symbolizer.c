#include "symbolize/symbolizer.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/problems.h"
#include "binary/go_table.h"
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
    GoTable *go_table;
    bool may_have_folds;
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
        if (symbol_table_add_elf(symbolizer->symbols, file->elf, SHT_DYNSYM) ||
            symbol_table_add_dynamic(symbolizer->symbols, file->elf))
            origin->source = "dynsym";
        symbolizer->mini_debug_file = mini_debug_info_open(file);
        if (symbolizer->mini_debug_file &&
            symbol_table_add_elf(symbolizer->symbols, symbolizer->mini_debug_file->elf, SHT_SYMTAB))
            origin->source = "minidebuginfo";
    }
    plt_add_symbols(file, symbolizer->symbols, symbolizer->text);
    symbol_table_sort(symbolizer->symbols);
    symbolizer->may_have_folds = symbol_table_may_have_folds(symbolizer->symbols);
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
           debug_info_set_shared(symbolizer->debug_info, symbolizer->shared_debug_file);
}

static bool link_split_dwarf(Symbolizer *symbolizer, const ElfFile *file,
                             const struct debug_search *search)
{
    if (debug_info_has_split_units(symbolizer->debug_info))
        return true;
    ElfFile *package = debug_file_find_package(symbolizer->file, file, search);
    debug_info_set_package(symbolizer->debug_info,
                           package ? dwarf_package_open(package, file) : NULL);
    return debug_info_has_split_units(symbolizer->debug_info);
}

static void load_dwarf(Symbolizer *symbolizer, const struct debug_search *search)
{
    struct symbol_origin *origin = &symbolizer->origin;
    ElfFile *file = symbolizer->debug_file ? symbolizer->debug_file : symbolizer->file;
    symbolizer->debug_info = debug_info_open(file);

    if (symbolizer->debug_info && link_shared_dwarf(symbolizer, file, search)) {
        origin->source = "dwarf";
        origin->file = file->path;
        if (!link_split_dwarf(symbolizer, file, search))
            origin->problem = NO_SPLIT_DWARF;
    } else if (symbolizer->debug_info) {
        g_clear_pointer(&symbolizer->debug_info, debug_info_free);
        origin->problem = "the file that dwz split off was not found";
    } else if (symbolizer->go_table) {
        origin->source = "gopclntab";
    } else if (elf_file_has_dwarf(file)) {
        origin->problem = "its DWARF is damaged, or of a kind that libdw cannot read";
    } else if (g_str_equal(origin->source, "symtab") ||
               g_str_equal(origin->source, "minidebuginfo")) {
        origin->problem = "no debug information, so no lines or inlined frames";
    } else if (!elf_nextscn(symbolizer->file->elf, NULL)) {
        origin->problem =
            "it has no sections, as when it was deleted and had to be read from memory";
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
                        sections_find(symbolizer->file->elf, ".symtab", &header) ? "no DWARF"
                                                                                 : "stripped");
        symbolizer->debug_file = debug_file_find(symbolizer->file, &search);
    }
    symbolizer->go_table = go_table_open(symbolizer->file->elf);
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
    symbol_table_sort(symbolizer->symbols);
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
    g_clear_pointer(&symbolizer->go_table, go_table_free);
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

/* The .eh_frame entry that covers `address`, or NULL. */
static const struct range *find_function(Symbolizer *symbolizer, uint64_t address)
{
    if (!symbolizer->file)
        return NULL;
    if (!symbolizer->function_ranges)
        symbolizer->function_ranges = function_ranges_read(symbolizer->file);
    return ranges_find(symbolizer->function_ranges, address);
}

bool symbolizer_find_extent(Symbolizer *symbolizer, uint64_t file_offset,
                            struct function_extent *extent)
{
    uint64_t address;
    GElf_Ehdr header;
    if (symbolizer->uses_bias || !symbolizer->file ||
        !gelf_getehdr(symbolizer->file->elf, &header) ||
        !elf_file_address(symbolizer->file, file_offset, &address))
        return false;
    struct symbol_match symbol;
    struct go_function go;
    struct range found = {0};
    if (symbol_table_find(symbolizer->symbols, address, &symbol) && symbol.has_size)
        found = (struct range){symbol.start, symbol.end};
    else if (symbolizer->go_table && go_table_function(symbolizer->go_table, address, &go))
        found = (struct range){go.entry, go.end};
    else if (find_function(symbolizer, address))
        found = *find_function(symbolizer, address);
    *extent = (struct function_extent){file_offset - (address - found.start), found.start,
                                       found.end - found.start, header.e_machine};
    return found.start <= address && address < found.end;
}

uint8_t *symbolizer_read_code(const Symbolizer *symbolizer, uint64_t file_offset, size_t size)
{
    uint8_t *bytes = g_malloc(size);
    if (pread(symbolizer->file->fd, bytes, size, (off_t)file_offset) != (ssize_t)size)
        g_clear_pointer(&bytes, g_free);
    return bytes;
}

static bool find_symbol(Symbolizer *symbolizer, uint64_t address, struct symbol_match *match,
                        uint64_t *start)
{
    bool found = symbol_table_find(symbolizer->symbols, address, match);
    if (found && match->has_size)
        return true;

    /* Assembly often leaves the size out. Such a symbol ends where another function starts. */
    const struct range *function = find_function(symbolizer, address);
    *start = function ? function->start : *start;
    return found && (function ? *start <= match->start : match->table_is_complete);
}

static void find_variable(Symbolizer *symbolizer, uint64_t address, struct symbolized *result)
{
    if (!symbolizer->variables) {
        SymbolTable *table = symbolizer->variables = symbol_table_new_for_variables();
        if (!(symbolizer->debug_file &&
              symbol_table_add_elf(table, symbolizer->debug_file->elf, SHT_SYMTAB)) &&
            !symbol_table_add_elf(table, symbolizer->file->elf, SHT_SYMTAB))
            symbol_table_add_elf(table, symbolizer->file->elf, SHT_DYNSYM);
        symbol_table_sort(table);
    }
    struct symbol_match symbol;
    result->start = address;
    if (!symbol_table_find(symbolizer->variables, address, &symbol))
        return;
    g_autofree char *name =
        address == symbol.start
            ? g_strdup(symbol.name.name)
            : g_strdup_printf("%s+0x%" PRIx64, symbol.name.name, address - symbol.start);
    result->frames[result->depth++] =
        (struct source_frame){g_string_chunk_insert_const(symbolizer->text, name)};
}

static void add_address(Symbolizer *symbolizer, uint64_t start, struct source_frame *frame)
{
    g_autofree char *variant =
        g_strdup_printf("%s @0x%" PRIx64, frame->variant ? frame->variant : "", start);
    frame->variant = g_string_chunk_insert_const(symbolizer->text, variant);
}

static bool find_go_frames(Symbolizer *symbolizer, uint64_t address, struct symbolized *result)
{
    struct go_function function;
    struct go_frame frames[SYMBOLIZE_MAX_DEPTH];
    /* Go's own linker also lists the functions of C, but without lines. */
    if (!symbolizer->go_table || !go_table_function(symbolizer->go_table, address, &function) ||
        go_table_frame_size(symbolizer->go_table, &function, address) < 0)
        return false;
    result->depth =
        go_table_frames(symbolizer->go_table, &function, address, frames, G_N_ELEMENTS(frames));
    for (size_t i = 0; i < result->depth; i++)
        result->frames[i] =
            (struct source_frame){frames[i].function ? frames[i].function : "[unnamed inline]",
                                  frames[i].file, frames[i].line, frames[i].start_line};
    /* Before Go 1.21, the table gives all instances of a generic function one name. */
    struct symbol_match symbol;
    struct source_frame *outermost = &result->frames[result->depth - 1];
    if (strstr(function.name, "[...]") &&
        symbol_table_find(symbolizer->symbols, address, &symbol) && symbol.start == function.entry)
        outermost->function = symbol.name.name;
    else if (strstr(function.name, "[...]"))
        add_address(symbolizer, function.entry, outermost);
    return true;
}

/* Whether DWARF's name is the symbol's too, but for the spelling of a template's arguments. */
static bool is_same_name(const char *in_dwarf, const char *of_symbol)
{
    size_t length = strcspn(in_dwarf, "<");
    return strcspn(of_symbol, "<") == length && strncmp(in_dwarf, of_symbol, length) == 0;
}

/*
 * In C the symbol is the name that people know: malloc, where DWARF has __libc_malloc. In C++ it
 * may be spelt differently from the same function's inlined copies, so a whole name in DWARF stays.
 */
static void apply_symbol(Symbolizer *symbolizer, uint64_t address, struct symbol_match *symbol,
                         bool is_bare, struct source_frame *frame)
{
    const struct function_name *fold =
        symbol_table_fold(symbolizer->symbols, symbol->start, frame->function);
    if (fold) {
        *frame = (struct source_frame){fold->name, frame->file, frame->line, frame->start_line,
                                       .variant = fold->variant};
        return;
    }
    if (!frame->function) {
        symbol_table_find_home(symbolizer->symbols, address, symbol);
        frame->home = symbol->home;
    }
    if (!frame->function || !symbol->demangle_is_needed ||
        (is_bare && !is_same_name(frame->function, symbol->name.name))) {
        frame->function = symbol->name.name;
        frame->variant = symbol->name.variant ? symbol->name.variant : frame->variant;
    } else if (!frame->variant &&
               !(symbol->name.variant && g_str_has_prefix(symbol->name.variant, "()"))) {
        frame->variant = symbol->name.variant;
    }
    if (symbol->has_twin)
        add_address(symbolizer, symbol->start, frame);
}

static void find_folded_callee(Symbolizer *symbolizer, uint64_t address, struct symbolized *result)
{
    const char *called = debug_info_callee(symbolizer->debug_info, address);
    struct symbol_match callee;
    if (!called || !symbol_table_find_folded(symbolizer->symbols, called, &callee))
        return;
    struct source_frame frames[SYMBOLIZE_MAX_DEPTH];
    size_t depth = debug_info_frames(symbolizer->debug_info, callee.start, frames, &(bool){false});
    const struct function_name *fold = symbol_table_fold(symbolizer->symbols, callee.start,
                                                         depth ? frames[depth - 1].function : NULL);
    result->callee_fold = fold ? fold->name : NULL;
    result->callee = (struct source_frame){callee.name.name, .variant = callee.name.variant};
}

void symbolizer_lookup(Symbolizer *symbolizer, uint64_t file_offset, struct symbolized *result)
{
    uint64_t address = symbolizer->origin.bias + file_offset;
    result->depth = 0;
    result->start = file_offset;
    result->spins = false;
    result->callee_fold = NULL;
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

    if (find_go_frames(symbolizer, address, result))
        return;

    bool is_bare = false;
    if (symbolizer->debug_info)
        result->depth =
            debug_info_frames(symbolizer->debug_info, address, result->frames, &is_bare);
    if (result->depth > 0 && symbolizer->may_have_folds)
        find_folded_callee(symbolizer, address, result);
    if (result->depth == 0)
        result->frames[result->depth++] = (struct source_frame){0};

    struct source_frame *outermost = &result->frames[result->depth - 1];
    struct symbol_match symbol;
    if (find_symbol(symbolizer, address, &symbol, &result->start))
        apply_symbol(symbolizer, address, &symbol, is_bare, outermost);
    if (!outermost->function)
        result->depth = 0;
}
