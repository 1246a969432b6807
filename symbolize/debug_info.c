#include "symbolize/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbolize/die_name.h"
#include "symbolize/ranges.h"

enum {
    MAX_NESTING = 256
};

struct unit {
    Dwarf_Die die;
    GArray *functions;       /* Dwarf_Die; NULL until the unit is first used */
    GArray *function_ranges; /* whose items index `functions` */
};

struct debug_info {
    Dwarf *dwarf, *shared;
    char *directory;
    GArray *units;
    GArray *unit_ranges;
    GHashTable *names; /* by the address of the DIE */
    GHashTable *paths; /* by the address of libdw's own text */
};

static void add_die_ranges(GArray *ranges, Dwarf_Die *die, uint64_t item)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        ranges_add(ranges, start, end, item);
}

static void unit_clear(void *data)
{
    struct unit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_clear_pointer(&unit->function_ranges, g_array_unref);
}

DebugInfo *debug_info_open(Elf *elf, const char *path)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;

    DebugInfo *info = g_new0(DebugInfo, 1);
    info->dwarf = dwarf;
    info->directory = g_path_get_dirname(path);
    info->units = g_array_new(false, false, sizeof(struct unit));
    g_array_set_clear_func(info->units, unit_clear);
    info->unit_ranges = ranges_new();
    info->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    info->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    struct unit unit = {0};
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit.die, NULL) == 0;) {
        add_die_ranges(info->unit_ranges, &unit.die, info->units->len);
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
    g_hash_table_unref(info->names);
    g_hash_table_unref(info->paths);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    g_free(info->directory);
    g_free(info);
}

Dwarf *debug_info_dwarf(const DebugInfo *info)
{
    return info->dwarf;
}

bool debug_info_set_shared(DebugInfo *info, Elf *elf)
{
    info->shared = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    return info->shared;
}

static bool can_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, unsigned nesting)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            guint before = unit->function_ranges->len;
            add_die_ranges(unit->function_ranges, &die, unit->functions->len);
            if (unit->function_ranges->len > before)
                g_array_append_val(unit->functions, die);
        }
        if (can_hold_functions(tag))
            index_functions(unit, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* libdw opens whatever lies at these places, and a FIFO would block it. */
static bool may_open_dwo(const DebugInfo *info, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    name = name ? name : dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    const char *const directories[] = {"", built_in ? built_in : ""};
    for (size_t i = 0; name && i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *relative =
            g_build_filename(g_path_is_absolute(name) ? "" : directories[i], name, NULL);
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(relative) ? "" : info->directory, relative, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    return true;
}

static bool find_function(const DebugInfo *info, struct unit *unit, uint64_t address,
                          Dwarf_Die *function)
{
    if (!unit->functions) {
        unit->functions = g_array_new(false, false, sizeof(Dwarf_Die));
        unit->function_ranges = ranges_new();
        /* With -gsplit-dwarf the unit is a skeleton, whose entries libdw loads from its .dwo. */
        Dwarf_Die split = {0};
        uint8_t type;
        bool is_split =
            may_open_dwo(info, &unit->die) &&
            dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
            type == DW_UT_skeleton && split.addr;
        index_functions(unit, is_split ? &split : &unit->die, 0);
        ranges_sort(unit->function_ranges);
    }
    const struct range *range = ranges_find(unit->function_ranges, address);
    if (range)
        *function = g_array_index(unit->functions, Dwarf_Die, range->item);
    return range;
}

/* The call inlined into `scope`, perhaps inside blocks, whose code includes `address`. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, unsigned nesting, Dwarf_Die *inlined)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *inlined = die;
            return true;
        }
        /* A block without addresses of its own can still hold calls. */
        bool may_hold = tag == DW_TAG_lexical_block &&
                        (dwarf_haspc(&die, address) > 0 ||
                         !(dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)));
        if (may_hold && find_inlined(&die, address, nesting + 1, inlined))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *name_of(DebugInfo *info, Dwarf_Die *function)
{
    Dwarf_Die declaration = die_declaration(function);
    char *name = g_hash_table_lookup(info->names, declaration.addr);
    if (!name && (name = die_name(function)))
        g_hash_table_insert(info->names, declaration.addr, name);
    return name;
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

size_t debug_info_frames(DebugInfo *info, uint64_t address, struct source_frame *frames)
{
    const struct range *range = ranges_find(info->unit_ranges, address);
    if (!range)
        return 0;
    struct unit *unit = &g_array_index(info->units, struct unit, range->item);

    Dwarf_Die scopes[SYMBOLIZE_MAX_DEPTH];
    size_t depth = find_function(info, unit, address, &scopes[0]);
    while (depth > 0 && depth < SYMBOLIZE_MAX_DEPTH &&
           find_inlined(&scopes[depth - 1], address, 0, &scopes[depth]))
        depth++;

    frames[0] = (struct source_frame){0};
    for (size_t i = 0; i < depth; i++) {
        frames[i] = (struct source_frame){.function = name_of(info, &scopes[depth - 1 - i]),
                                          .home = die_home(&scopes[depth - 1 - i])};
        if (i > 0)
            set_call_site(info, unit, &scopes[depth - i], &frames[i]);
        if (!frames[i].function && i + 1 < depth)
            frames[i].function = "[unnamed inline]";
    }

    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        frames[0].file = path_of(info, unit, dwarf_linesrc(line, NULL, NULL));
        frames[0].line = (uint32_t)number;
    }
    return MAX(depth, 1);
}
