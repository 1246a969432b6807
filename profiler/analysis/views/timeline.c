#include "profiler/analysis/views/timeline.h"

#include "base/bisect.h"
#include "profiler/analysis/views/selected_samples.h"

static void add_row(void *rows, const struct value *cells)
{
    struct timeline_row row = {
        (uint64_t)cells[0].integer,     (uint64_t)cells[1].integer, cells[2].real,
        (uint32_t)cells[3].integer,     (uint32_t)cells[4].integer, (uint32_t)cells[5].integer,
        (enum row_part)cells[6].integer};
    g_array_append_val(rows, row);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct timeline_row *a = left;
    const struct timeline_row *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

GArray *timeline_gather(const Profile *profile, const struct selection *selection, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct timeline_row));
    struct query query = {.columns = {PLAIN("from_ns"), PLAIN("until_ns"), PLAIN("weight"),
                                      PLAIN("thread_index"), PLAIN("stack_id"), PLAIN("index"),
                                      PLAIN("part")}};
    if (!selected_samples_visit(profile, selection, &query, add_row, rows, error))
        return NULL;
    g_array_sort(rows, by_thread_and_time);
    return g_steal_pointer(&rows);
}

struct timeline timeline_of_thread(const GArray *rows, uint32_t thread)
{
    const struct timeline_row *all = (const struct timeline_row *)rows->data;
    if (rows->len == 0)
        return (struct timeline){0};
    return (struct timeline){all + BISECT(i, rows->len, all[i].thread < thread),
                             all + BISECT(i, rows->len, all[i].thread <= thread)};
}
