#include "profiler/output/export/folded.h"

#include <inttypes.h>
#include <math.h>

#include "base/safe_text.h"
#include "profiler/analysis/model/frame_walk.h"

struct line {
    char *text;
    double count;
};

static void line_clear(void *data)
{
    g_free(((struct line *)data)->text);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

GBytes *folded_build(const Profile *profile, const Table *stacks, const struct source *source)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal); /* index + 1 */
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
    g_array_set_clear_func(lines, line_clear);
    g_autoptr(GString) text = g_string_new(NULL);
    bool in_microseconds = source->kind != SOURCE_SAMPLED && source->in_seconds;

    /* Stacks that differ only in addresses fold into one line. */
    for (size_t row = 0; row < stacks->row_count; row++) {
        g_strdelimit(g_string_assign(text, table_cell(stacks, row, 0).text)->str, ";", ':');
        g_string_append(text, profile->recording.simulated ? " [simulated];" : ";");
        frame_walk_append_folded(text, profile, (uint32_t)table_cell(stacks, row, 1).integer);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(known, text->str));
        if (!number) {
            struct line line = {g_strdup(text->str), 0};
            number = g_array_append_val(lines, line)->len;
            g_hash_table_insert(known, line.text, GUINT_TO_POINTER(number));
        }
        double count = table_value_number(table_cell(stacks, row, 2));
        double weight = table_cell(stacks, row, 3).real;
        /* Time without samples, and samples of uneven periods, count in usual periods. */
        if ((count == 0 || source->sampled.own) && source->weight > 0)
            count = weight / source->weight;
        g_array_index(lines, struct line, number - 1).count +=
            in_microseconds ? weight * 1e6 : count;
    }

    g_array_sort(lines, compare_lines);
    GString *folded = g_string_new(NULL);
    double remainder = 0; /* carried on, so that many small parts still add up */
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        g_autofree char *safe = safe_text(line->text);
        long long count = (long long)floor(line->count + remainder + 0.5);
        remainder += line->count - (double)count;
        if (count > 0)
            g_string_append_printf(folded, "%s %lld\n", safe, count);
    }
    return g_string_free_to_bytes(folded);
}
