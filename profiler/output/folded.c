#include "profiler/output/folded.h"

#include <inttypes.h>

#include "profiler/output/terminal.h"

struct line {
    char *text;
    int64_t count;
};

static void line_clear(void *data)
{
    g_free(((struct line *)data)->text);
}

/* The format has no quoting, so a name must not hold its separators. */
static const char *folded_name(GHashTable *names, const char *name)
{
    char *folded = g_hash_table_lookup(names, name);
    if (!folded) {
        folded = g_strdelimit(text_make_safe(name), ";", ':');
        g_hash_table_insert(names, (void *)name, folded);
    }
    return folded;
}

static void append_stack(GString *line, const Profile *profile, GHashTable *names, uint32_t stack)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    for (; stack; stack = profile_stack(profile, stack)->caller)
        g_array_append_val(path, profile_stack(profile, stack)->location);

    for (guint i = path->len; i-- > 0;) {
        const struct location *location =
            profile_location(profile, g_array_index(path, uint32_t, i));
        for (uint32_t level = location->depth; level-- > 0;) {
            uint32_t function = profile_frame(profile, location->first_frame + level)->function;
            g_string_append_c(line, ';');
            g_string_append(line, folded_name(names, profile_function(profile, function)->name));
            if (level + 1 < location->depth)
                g_string_append(line, "_[i]");
            else if (profile_module(profile, location->module)->is_kernel)
                g_string_append(line, "_[k]");
        }
    }
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

void folded_print(FILE *stream, const Profile *profile, const Table *stacks)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal); /* index + 1 */
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
    g_array_set_clear_func(lines, line_clear);
    g_autoptr(GString) text = g_string_new(NULL);

    /* Stacks that differ only in addresses fold into one line. */
    for (size_t row = 0; row < stacks->row_count; row++) {
        g_string_assign(text, folded_name(names, table_cell(stacks, row, 0).text));
        g_string_append(text, profile->recording.simulated ? " [simulated]" : "");
        append_stack(text, profile, names, (uint32_t)table_cell(stacks, row, 1).integer);

        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(known, text->str));
        if (!number) {
            struct line line = {g_strdup(text->str), 0};
            number = g_array_append_val(lines, line)->len;
            g_hash_table_insert(known, line.text, GUINT_TO_POINTER(number));
        }
        g_array_index(lines, struct line, number - 1).count += table_cell(stacks, row, 2).integer;
    }

    g_array_sort(lines, compare_lines);
    for (guint i = 0; i < lines->len; i++)
        fprintf(stream, "%s %" PRId64 "\n", g_array_index(lines, struct line, i).text,
                g_array_index(lines, struct line, i).count);
}
