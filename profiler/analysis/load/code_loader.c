#include "profiler/analysis/load/code_loader.h"

#include <inttypes.h>

#include "base/pair_map.h"
#include "profiler/analysis/load/folded_calls.h"
#include "profiler/analysis/load/generated_regions.h"
#include "profiler/analysis/load/load_abilities.h"
#include "profiler/analysis/load/load_machine_code.h"
#include "profiler/analysis/load/namesakes.h"
#include "profiler/analysis/model/stack_breaks.h"
#include "symbolize/symbolizer.h"

struct code_loader {
    Profile *profile;
    GHashTable *modules;    /* index by id in the trace */
    GHashTable *images;     /* index by interned path */
    struct pair_map builds; /* index by interned build id and the hash of the path */
    GHashTable *strings;    /* interned text by id */
    struct pair_map locations, stacks, functions, pieces;
    FoldedCalls *calls;
    GeneratedNames *generated;
    bool by_time, has_interpreted;
    GHashTable *owner_locations; /* by the number of one of an address's several owners */
    AddressSpace *kernel_space;
    uint32_t breaks[STACK_BREAK_LIMIT];
};

CodeLoader *code_loader_new(Profile *profile, GeneratedNames *generated)
{
    CodeLoader *code = g_new0(CodeLoader, 1);
    code->profile = profile;
    code->generated = generated;
    code->calls = folded_calls_new();
    code->by_time = generated_names_have_reuse(generated);
    code->modules = g_hash_table_new(NULL, NULL);
    code->images = g_hash_table_new(NULL, NULL);
    code->owner_locations = g_hash_table_new(NULL, NULL);
    code->strings = g_hash_table_new(NULL, NULL);
    code->kernel_space = address_space_new();
    return code;
}

void code_loader_free(CodeLoader *code)
{
    g_hash_table_unref(code->modules);
    g_hash_table_unref(code->images);
    g_hash_table_unref(code->strings);
    g_hash_table_unref(code->owner_locations);
    pair_map_clear(&code->locations);
    pair_map_clear(&code->stacks);
    pair_map_clear(&code->functions);
    pair_map_clear(&code->pieces);
    folded_calls_free(code->calls);
    pair_map_clear(&code->builds);
    address_space_free(code->kernel_space);
    g_free(code);
}

static uint32_t add_module(CodeLoader *code, const char *path, char separator, const char *problem)
{
    const char *last = strrchr(path, separator);
    struct profile_module module = {last ? last + 1 : path, path, "", "none", "", problem};
    return PROFILE_ADD(code->profile->code.modules, module);
}

static void load_module(CodeLoader *code, const struct meta_module *record)
{
    /* A long recording retires a file, and meets it again under a new id. */
    uint32_t *same =
        pair_map_slot(&code->builds, (uintptr_t)record->build_id, g_str_hash(record->path));
    if (*same && *record->build_id && profile_module(code->profile, *same)->path == record->path) {
        g_hash_table_insert(code->modules, GUINT_TO_POINTER(record->id), GUINT_TO_POINTER(*same));
        return;
    }
    uint32_t index = *same =
        add_module(code, record->path, '/', "the recording ended before its names were written");
    struct profile_module *module = profile_module(code->profile, index);
    module->build_id = record->build_id;
    module->language = record->language;
    module->id = record->id;
    module->kind = load_abilities_module_kind(record);
    code->has_interpreted |= module->kind == FRAME_INTERPRETED;
    g_hash_table_insert(code->modules, GUINT_TO_POINTER(record->id), GUINT_TO_POINTER(index));
    if (module->id == KERNEL_MODULE_ID)
        address_space_add(code->kernel_space,
                          &(struct mapping){KERNEL_BASE, UINT64_MAX, 0, index, true});
}

uint32_t code_loader_module(const CodeLoader *code, uint32_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(code->modules, GUINT_TO_POINTER(id)));
}

uint32_t code_loader_image(CodeLoader *code, const char *path, bool is_kernel)
{
    path = profile_keep(code->profile, path);
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(code->images, path));
    if (!index) {
        index = add_module(code, path, '\\', "its names are in a PDB file, which is not read");
        profile_module(code->profile, index)->kind = is_kernel ? FRAME_KERNEL : FRAME_NATIVE;
        g_hash_table_insert(code->images, (void *)path, GUINT_TO_POINTER(index));
    }
    return index;
}

AddressSpace *code_loader_kernel_space(const CodeLoader *code)
{
    return code->kernel_space;
}

uint32_t code_loader_location(CodeLoader *code, uint32_t module, uint64_t offset)
{
    uint32_t *index = pair_map_slot(&code->locations, offset, module);
    if (!*index)
        *index =
            PROFILE_ADD(code->profile->code.locations, (struct location){offset, module, 0, 0});
    return *index;
}

/* Its texts are interned, so their addresses identify them. */
static uint32_t function_like(CodeLoader *code, struct function function)
{
    const uint64_t identity[] = {(uintptr_t)function.name, function.module,
                                 (uintptr_t)function.home, (uintptr_t)function.variant};
    uint32_t *index = pair_map_slot_of_words(&code->functions, identity, G_N_ELEMENTS(identity));
    if (!*index)
        *index = PROFILE_ADD(code->profile->code.functions, function);
    return *index;
}

static void name_generated(CodeLoader *code, uint32_t index, const struct generated_name *name)
{
    struct location *location = profile_location(code->profile, index);
    uint32_t function =
        function_like(code, (struct function){profile_keep(code->profile, name->function),
                                              location->module, FUNCTION_NAMED});
    const char *file = *name->file ? profile_keep(code->profile, name->file) : NULL;
    location->first_frame =
        PROFILE_ADD(code->profile->code.frames, (struct frame){function, name->line, file});
    location->depth = 1;
}

static uint32_t location_in_time(CodeLoader *code, uint32_t module, uint64_t offset, uint64_t time)
{
    uint32_t owner = 0;
    const struct generated_name *name =
        code->by_time
            ? generated_names_find(code->generated, profile_module(code->profile, module)->id,
                                   offset, time, &owner)
            : NULL;
    if (!name)
        return code_loader_location(code, module, offset);

    uint32_t index =
        GPOINTER_TO_UINT(g_hash_table_lookup(code->owner_locations, GUINT_TO_POINTER(owner)));
    if (!index) {
        index = PROFILE_ADD(code->profile->code.locations, (struct location){offset, module, 0, 0});
        name_generated(code, index, name);
        g_hash_table_insert(code->owner_locations, GUINT_TO_POINTER(owner),
                            GUINT_TO_POINTER(index));
    }
    return index;
}

bool code_loader_depends_on_time(const CodeLoader *code)
{
    return code->by_time;
}

uint64_t code_loader_instruction(const CodeLoader *code, const AddressSpace *space,
                                 const uint64_t *words, size_t index)
{
    const struct mapping *mapping =
        code->has_interpreted && space ? address_space_find(space, words[index]) : NULL;
    if (mapping && profile_module(code->profile, mapping->module)->kind == FRAME_INTERPRETED)
        return words[index];
    return words[index] - stack_words_is_return(words, index);
}

/*
 * Once a stack leaves the known ones, each of its nodes comes right after its caller. Those are
 * found there, so the map needs only one entry for a new stack, and not one for each frame.
 */
static uint32_t node_under(CodeLoader *code, uint32_t caller, uint32_t location)
{
    GArray *nodes = code->profile->code.stacks;
    const struct stack_node node = {caller, location};
    if (caller && caller + 1 == nodes->len)
        return PROFILE_ADD(nodes, node);
    const struct stack_node *next = profile_stack(code->profile, caller + 1);
    if (caller && next->caller == caller && next->location == location)
        return caller + 1;

    uint32_t *index = pair_map_slot(&code->stacks, caller, location);
    if (!*index)
        *index = PROFILE_ADD(nodes, node);
    return *index;
}

uint32_t code_loader_push(CodeLoader *code, uint32_t caller, const AddressSpace *space,
                          uint64_t address, uint64_t time)
{
    const struct mapping *mapping = space ? address_space_find(space, address) : NULL;
    if (!mapping)
        mapping = address_space_find(code->kernel_space, address);
    uint32_t location =
        mapping && mapping->module
            ? location_in_time(code, mapping->module, mapping_file_offset(mapping, address), time)
            : 0;

    return node_under(code, caller, location);
}

uint32_t code_loader_break(CodeLoader *code, uint8_t stack_break)
{
    if (!code->breaks[stack_break])
        code->breaks[stack_break] =
            profile_add_marker(code->profile, stack_break_describe(stack_break)->frame);
    return code->breaks[stack_break];
}

static void leave_unnamed(CodeLoader *code, struct location *location, uint64_t start)
{
    const struct profile_module *module = profile_module(code->profile, location->module);
    /* A counter's interrupt comes late, and so may land in the kernel though that was left out. */
    bool is_late = module->kind == FRAME_KERNEL && !code->profile->tells.kernel;
    /* perf counts such a sample for a module, which a marker would not have. */
    enum function_kind late_kind =
        code->profile->origin.recorder ? FUNCTION_NAMED : FUNCTION_MARKER;
    g_autofree char *name = is_late ? g_strdup("[entering the kernel]")
                            : module->kind == FRAME_INTERPRETED
                                ? g_strdup("[frames not read]")
                                : g_strdup_printf("%s+0x%" PRIx64, module->name, start);
    uint32_t function =
        function_like(code, (struct function){profile_keep(code->profile, name), location->module,
                                              is_late ? late_kind : FUNCTION_UNNAMED});
    location->first_frame =
        PROFILE_ADD(code->profile->code.frames, (struct frame){function, 0, NULL});
    location->depth = 1;
}

static void load_strings(CodeLoader *code, const struct meta_strings *record)
{
    struct cursor in = cursor_over(record->text.items, record->text.count);
    for (uint32_t id = record->first; cursor_left(&in) > 0; id++) {
        g_autofree char *valid = g_utf8_make_valid(cursor_str(&in), -1);
        if (id != 0)
            g_hash_table_insert(code->strings, GUINT_TO_POINTER(id),
                                (void *)profile_keep(code->profile, valid));
    }
}

static const char *string_at(const CodeLoader *code, const struct meta_array *ids, size_t index)
{
    return g_hash_table_lookup(code->strings, GUINT_TO_POINTER(meta_number_at(ids, index)));
}

static struct location *record_location(CodeLoader *code, uint32_t module,
                                        const struct meta_array *offsets, size_t index)
{
    uint32_t location =
        code_loader_location(code, module, ((const uint64_t *)offsets->items)[index]);
    return profile_location(code->profile, location);
}

static void load_symbols(CodeLoader *code, const struct meta_symbols *record)
{
    uint32_t module = code_loader_module(code, record->module);
    size_t entries = MIN(record->offsets.count, record->depths.count);
    size_t frames = MIN(record->functions.count, MIN(record->files.count, record->lines.count));

    for (size_t entry = 0, next = 0; module && entry < entries; entry++) {
        uint32_t depth = ((const uint8_t *)record->depths.items)[entry];
        uint32_t first_frame = code->profile->code.frames->len;
        for (size_t end = next + depth; next < MIN(end, frames); next++) {
            const char *name = string_at(code, &record->functions, next);
            struct function function = {name,
                                        module,
                                        FUNCTION_NAMED,
                                        string_at(code, &record->homes, next),
                                        string_at(code, &record->variants, next),
                                        meta_number_at(&record->start_lines, next)};
            if (name)
                (void)PROFILE_ADD(code->profile->code.frames,
                                  (struct frame){function_like(code, function),
                                                 meta_number_at(&record->lines, next),
                                                 string_at(code, &record->files, next)});
        }
        /* With a name lost to damage, the others would stand at the wrong depth. */
        if (code->profile->code.frames->len - first_frame == depth) {
            struct location *location = record_location(code, module, &record->offsets, entry);
            location->first_frame = first_frame;
            location->depth = depth;
        }
    }
}

static void load_calls(CodeLoader *code, const struct meta_calls *record)
{
    uint32_t module = code_loader_module(code, record->module);
    for (size_t i = 0; module && i < record->offsets.count; i++) {
        struct function callee = {string_at(code, &record->functions, i), module, FUNCTION_NAMED,
                                  .variant = string_at(code, &record->variants, i)};
        if (callee.name)
            folded_calls_add(
                code->calls,
                code_loader_location(code, module, ((const uint64_t *)record->offsets.items)[i]),
                string_at(code, &record->folds, i), function_like(code, callee));
    }
}

static void load_unnamed(CodeLoader *code, const struct meta_unnamed *record)
{
    uint32_t module = code_loader_module(code, record->module);
    for (size_t i = 0; module && i < MIN(record->offsets.count, record->starts.count); i++)
        leave_unnamed(code, record_location(code, module, &record->offsets, i),
                      ((const uint64_t *)record->starts.items)[i]);
}

static void load_spins(CodeLoader *code, const struct meta_spins *record)
{
    uint32_t module = code_loader_module(code, record->module);
    for (size_t i = 0; module && i < record->offsets.count; i++)
        record_location(code, module, &record->offsets, i)->spins = true;
}

/* Each of several windows brings it again. */
static void load_code(CodeLoader *code, const struct meta_code *record)
{
    uint32_t module = code_loader_module(code, record->module);
    if (module && (*pair_map_slot(&code->pieces, record->offset, module))++ == 0)
        load_machine_code(code->profile, module, code->strings, record);
}

static void load_naming(CodeLoader *code, const struct meta_naming *record)
{
    uint32_t index = code_loader_module(code, record->module);
    if (!index)
        return;
    struct profile_module *module = profile_module(code->profile, index);
    module->names_source = record->source;
    module->names_file = record->file;
    module->names_problem = record->problem;
    module->names_tried = record->tried;
    module->has_bias = record->has_bias;
    module->bias = record->bias;
}

static void load_generated(CodeLoader *code, const struct meta_generated *record)
{
    uint32_t module = code_loader_module(code, record->module);
    if (!module)
        return;
    struct generated_name name = {record->name, record->file, record->line};
    name_generated(code, code_loader_location(code, module, record->address), &name);
    generated_names_add(code->generated, record->module, record->address,
                        log_header_elapsed_ns(&code->profile->file.header, record->since), name);
}

void code_loader_apply(CodeLoader *code, const struct meta *meta)
{
    if (meta->kind == META_MODULE)
        load_module(code, &meta->module);
    else if (meta->kind == META_NAMING)
        load_naming(code, &meta->naming);
    else if (meta->kind == META_GENERATED)
        load_generated(code, &meta->generated);
    else if (meta->kind == META_STRINGS)
        load_strings(code, &meta->strings);
    else if (meta->kind == META_SYMBOLS)
        load_symbols(code, &meta->symbols);
    else if (meta->kind == META_CALLS)
        load_calls(code, &meta->calls);
    else if (meta->kind == META_UNNAMED)
        load_unnamed(code, &meta->unnamed);
    else if (meta->kind == META_CODE)
        load_code(code, &meta->code);
    else if (meta->kind == META_SPINS)
        load_spins(code, &meta->spins);
}

void code_loader_finish(CodeLoader *code)
{
    g_autoptr(GeneratedRegions) regions = generated_regions_new(code->profile);
    for (guint i = 0; i < code->profile->code.locations->len; i++) {
        struct location *location = profile_location(code->profile, i);
        if (location->depth == 0)
            leave_unnamed(code, location,
                          generated_regions_start(regions, location) & ~SYMBOLIZE_VARIABLE);
    }
    folded_calls_settle(code->calls, code->profile);
    namesakes_tell_apart(code->profile);
}
