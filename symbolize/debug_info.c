#include "symbolize/debug_info.h"

#include <dwarf.h>

#include "symbolize/die_name.h"
#include "symbolize/ranges.h"
#include "symbolize/split_units.h"
#include "symbolize/unit_scopes.h"

struct unit {
    Dwarf_Die die;
    UnitScopes *scopes; /* NULL until the unit is first used */
};

struct function {
    struct function_name name;
    char *home;
    bool is_bare;
};

struct debug_info {
    Dwarf *dwarf, *shared;
    DwarfPackage *package;
    char *directory;
    GArray *units;
    GArray *unit_ranges;
    GHashTable *functions; /* by the address of the DIE */
    GHashTable *paths;     /* by the address of libdw's own text */
};

static void unit_clear(void *data)
{
    g_clear_pointer(&((struct unit *)data)->scopes, unit_scopes_free);
}

static void function_free(void *data)
{
    struct function *function = data;
    demangle_clear(&function->name);
    g_free(function->home);
    g_free(function);
}

DebugInfo *debug_info_open(ElfFile *file)
{
    Dwarf *dwarf = elf_file_open_dwarf(file);
    if (!dwarf)
        return NULL;

    DebugInfo *info = g_new0(DebugInfo, 1);
    info->dwarf = dwarf;
    info->directory = g_path_get_dirname(file->path);
    info->units = g_array_new(false, false, sizeof(struct unit));
    g_array_set_clear_func(info->units, unit_clear);
    info->unit_ranges = ranges_new();
    info->functions = g_hash_table_new_full(NULL, NULL, NULL, function_free);
    info->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    struct unit unit = {0};
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit.die, NULL) == 0;) {
        unit_scopes_add_ranges(info->unit_ranges, &unit.die, 0, info->units->len);
        g_array_append_val(info->units, unit);
    }
    ranges_sort(info->unit_ranges);
    if (info->unit_ranges->len == 0)
        g_clear_pointer(&info, debug_info_free);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    g_array_unref(info->units);
    g_array_unref(info->unit_ranges);
    g_hash_table_unref(info->functions);
    g_hash_table_unref(info->paths);
    g_clear_pointer(&info->package, dwarf_package_free);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    g_free(info->directory);
    g_free(info);
}

Dwarf *debug_info_dwarf(const DebugInfo *info)
{
    return info->dwarf;
}

bool debug_info_set_shared(DebugInfo *info, ElfFile *file)
{
    info->shared = elf_file_open_dwarf(file);
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    return info->shared;
}

/* False for a skeleton whose entries are nowhere. */
static bool load_unit(DebugInfo *info, struct unit *unit)
{
    Dwarf_Die whole = unit->die;
    Dwarf_Addr base = 0;
    if (split_units_is_skeleton(&unit->die) &&
        !split_units_load(&unit->die, info->directory, &whole)) {
        if (!info->package || !dwarf_package_unit(info->package, &unit->die, &whole))
            return false;
        dwarf_lowpc(&unit->die, &base);
    }
    unit->scopes = unit_scopes_new(&whole, base);
    return true;
}

bool debug_info_has_split_units(DebugInfo *info)
{
    for (guint i = 0; i < info->units->len; i++) {
        struct unit *unit = &g_array_index(info->units, struct unit, i);
        if (split_units_is_skeleton(&unit->die))
            return unit->scopes || load_unit(info, unit);
    }
    return true;
}

void debug_info_set_package(DebugInfo *info, DwarfPackage *package)
{
    info->package = package;
}

static struct unit *unit_at(DebugInfo *info, uint64_t address)
{
    const struct range *range = ranges_find(info->unit_ranges, address);
    struct unit *unit = range ? &g_array_index(info->units, struct unit, range->item) : NULL;
    if (unit && !unit->scopes && !load_unit(info, unit))
        unit->scopes = unit_scopes_new(&unit->die, 0);
    return unit;
}

static const char *path_of(DebugInfo *info, struct unit *unit, const char *file)
{
    char *path = file ? g_hash_table_lookup(info->paths, file) : NULL;
    if (path || !file)
        return path;

    /* A relative directory comes from a reproducible build, and libdw has applied it already. */
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    g_autofree char *joined = directory && g_path_is_absolute(directory)
                                  ? g_canonicalize_filename(file, directory)
                                  : g_strdup(file);
    path = g_utf8_make_valid(joined, -1);
    g_hash_table_insert(info->paths, (void *)file, path);
    return path;
}

static void set_call_site(DebugInfo *info, struct unit *unit, Dwarf_Die *inlined,
                          struct source_frame *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        caller->file = path_of(info, unit, dwarf_filesrc(files, file, NULL, NULL));
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0)
        caller->line = (uint32_t)line;
}

static const struct function *function_of(DebugInfo *info, struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Die declaration = die_declaration(die);
    struct function *function = g_hash_table_lookup(info->functions, declaration.addr);
    if (function)
        return function;
    const char *home = dwarf_hasattr_integrate(die, DW_AT_external)
                           ? NULL
                           : path_of(info, unit, die_file(die, &unit->die));
    function = g_new(struct function, 1);
    *function = (struct function){die_name(die), home ? g_canonicalize_filename(home, "/") : NULL,
                                  die_is_bare(die)};
    g_hash_table_insert(info->functions, declaration.addr, function);
    return function;
}

/* `frame` has its place in the source already. */
static void name_frame(DebugInfo *info, struct unit *unit, Dwarf_Die *die,
                       struct source_frame *frame)
{
    const struct function *function = function_of(info, unit, die);
    int start_line = 0;
    bool is_declared = dwarf_decl_line(die, &start_line) == 0;
    frame->function = function->name.name;
    frame->variant = function->name.variant;
    frame->home = is_declared || !function->is_bare ? function->home : frame->file;
    frame->start_line = (uint32_t)start_line;
}

size_t debug_info_frames(DebugInfo *info, uint64_t address, struct source_frame *frames,
                         bool *is_bare)
{
    struct unit *unit = unit_at(info, address);
    if (!unit)
        return 0;
    frames[0] = (struct source_frame){0};
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        frames[0].file = path_of(info, unit, dwarf_linesrc(line, NULL, NULL));
        frames[0].line = (uint32_t)number;
    }

    Dwarf_Die scopes[SYMBOLIZE_MAX_DEPTH];
    size_t depth = unit_scopes_at(unit->scopes, address, scopes, G_N_ELEMENTS(scopes));
    for (size_t i = 0; i < depth; i++) {
        if (i > 0) {
            frames[i] = (struct source_frame){0};
            set_call_site(info, unit, &scopes[depth - i], &frames[i]);
        }
        name_frame(info, unit, &scopes[depth - 1 - i], &frames[i]);
        if (!frames[i].function && i + 1 < depth)
            frames[i].function = "[unnamed inline]";
    }
    *is_bare = depth > 0 && function_of(info, unit, scopes)->is_bare;
    return MAX(depth, 1);
}

const char *debug_info_callee(DebugInfo *info, uint64_t address)
{
    const struct unit *unit = unit_at(info, address);
    Dwarf_Die scopes[SYMBOLIZE_MAX_DEPTH];
    Dwarf_Die callee;
    for (size_t depth = unit ? unit_scopes_at(unit->scopes, address, scopes, G_N_ELEMENTS(scopes))
                             : 0;
         depth-- > 0;)
        if (unit_scopes_callee(&scopes[depth], address + 1, &callee))
            return die_symbol(&callee);
    return NULL;
}
