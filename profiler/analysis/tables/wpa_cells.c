#include "profiler/analysis/tables/wpa_cells.h"

#include "base/globs.h"
#include "profiler/analysis/model/frame_walk.h"

struct label {
    const char *name, *text;
};

/* A running vote, which the function at the root of most stacks wins. */
struct start {
    const struct function *function;
    size_t lead;
};

struct wpa_cells {
    const Profile *profile;
    GStringChunk *text;
    struct label *labels; /* the last of each thread */
    struct start *starts; /* NULL until one is needed */
};

WpaCells *wpa_cells_new(const Profile *profile)
{
    WpaCells *cells = g_new(WpaCells, 1);
    *cells = (WpaCells){profile, g_string_chunk_new(1024),
                        g_new0(struct label, profile->tasks.threads->len)};
    return cells;
}

void wpa_cells_free(WpaCells *cells)
{
    g_string_chunk_free(cells->text);
    g_free(cells->labels);
    g_free(cells->starts);
    g_free(cells);
}

struct value wpa_cells_process(WpaCells *cells, uint32_t thread, const char *name)
{
    struct label *label = &cells->labels[thread];
    if (label->name != name) {
        g_autofree char *text =
            g_strdup_printf("%s (%u)", name, profile_process_of(cells->profile, thread)->pid);
        *label = (struct label){name, g_string_chunk_insert_const(cells->text, text)};
    }
    return text_value(label->text);
}

struct value wpa_cells_stack(const Profile *profile, uint32_t stack, GString *scratch)
{
    if (!stack)
        return text_value("n/a");
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);)
        g_ptr_array_add(functions, (void *)walk.function);
    g_string_assign(scratch, "[Root]");
    for (guint i = functions->len; i-- > 0;) {
        const struct function *function = functions->pdata[i];
        g_string_append_c(scratch, '/');
        if (function->kind == FUNCTION_NAMED)
            g_string_append_c(
                g_string_append(scratch, profile_module(profile, function->module)->name), '!');
        g_string_append(scratch, function->name);
    }
    return text_value(scratch->str);
}

/* The outermost function that is no part of starting or ending a thread, or 0. */
static uint32_t find_start(const Profile *profile, uint32_t stack)
{
    static const char *const start_up[] = {
        "_start",   "*libc_start*", "*clone",  "*clone3",     "start_thread",   "libc.so*+0x*",
        "ld-*+0x*", "_dl_*",        "dl_main", "ntdll.dll+*", "kernel32.dll+*", NULL};
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);) {
        if (walk.function->kind == FUNCTION_MARKER || g_str_has_prefix(walk.module->name, "ld-"))
            return 0;
        g_ptr_array_add(functions, (void *)walk.function);
    }
    for (guint i = functions->len; i-- > 0;) {
        const struct function *function = functions->pdata[i];
        if (!globs_match(function->name, start_up))
            return g_str_equal(function->name, "exit")
                       ? 0
                       : (uint32_t)(function - profile_function(profile, 0));
    }
    return 0;
}

/* `known` has each stack's start + 1, once that is found. */
static void vote(WpaCells *cells, uint32_t *known, uint32_t thread, const char *process_name,
                 uint32_t stack)
{
    if (!g_str_equal(process_name, profile_process_of(cells->profile, thread)->name))
        return; /* of the program before an exec */
    if (!known[stack])
        known[stack] = find_start(cells->profile, stack) + 1;
    if (known[stack] == 1)
        return;
    const struct function *start = profile_function(cells->profile, known[stack] - 1);
    struct start *leader = &cells->starts[thread];
    if (leader->lead == 0)
        leader->function = start;
    leader->lead = leader->function == start ? leader->lead + 1 : leader->lead - 1;
}

struct value wpa_cells_start(WpaCells *cells, uint32_t thread, bool module)
{
    const Profile *profile = cells->profile;
    if (!cells->starts) {
        g_autofree uint32_t *known = g_new0(uint32_t, profile->code.stacks->len);
        cells->starts = g_new0(struct start, profile->tasks.threads->len);
        for (guint i = 0; i < profile->sampling.samples->len; i++) {
            const struct sample *sample = profile_sample(profile, i);
            if (sample->has_stack)
                vote(cells, known, sample->thread, sample->process_name, sample->stack);
        }
        for (guint i = 0; i < profile->waiting.stints->len; i++) {
            const struct stint *stint = profile_stint(profile, i);
            vote(cells, known, stint->thread, stint->process_name, stint->stack);
        }
    }
    const struct function *start = cells->starts[thread].function;
    if (!start)
        return NULL_VALUE;
    return text_value(module ? profile_module(profile, start->module)->name : start->name);
}
