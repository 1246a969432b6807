/* The faults view: major page faults by file, and within each by stack. */
#include "base/readable.h"
#include "profiler/analysis/tables/tables.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/analysis/views/stack_sums.h"
#include "profiler/analysis/views/view.h"

struct file_sum {
    const char *path;
    uint32_t group;
    int64_t count;
    uint64_t time; /* NO_TIME if no fault's duration is known */
};

struct summing {
    StackSums *stacks;
    GArray *files;
    GHashTable *groups; /* + 1, by interned path */
};

static void add_row(void *context, const struct value *cells)
{
    struct summing *summing = context;
    const struct fault *fault = profile_fault(summing->stacks->profile, (size_t)cells[0].integer);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(summing->groups, fault->file));
    if (!number) {
        number = PROFILE_ADD(summing->files,
                             (struct file_sum){fault->file, summing->files->len, 0, NO_TIME}) +
                 1;
        g_hash_table_insert(summing->groups, (void *)fault->file, GUINT_TO_POINTER(number));
    }
    struct file_sum *file = &g_array_index(summing->files, struct file_sum, number - 1);
    file->count++;
    if (fault->duration != NO_TIME)
        file->time = fault->duration + (file->time == NO_TIME ? 0 : file->time);
    stack_sums_add(summing->stacks, file->group, fault->stack, 0, 1);
}

static int most_first(const void *left, const void *right)
{
    const struct file_sum *a = left;
    const struct file_sum *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

Table *view_faults(const Profile *profile, const struct view_request *request, GError **error)
{
    static const struct column columns[] = {{"share", UNIT_SHARE},    {"count", UNIT_COUNT},
                                            {"wait_s", UNIT_SECONDS}, {"mapped_file", UNIT_TEXT},
                                            {"stacks", UNIT_TABLE},   {0}};
    g_auto(StackSums) stacks = stack_sums_new(profile);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct file_sum));
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    struct query query = {.columns = {PLAIN("index")}};
    if (!selected_samples_visit(profile, &request->selection, &query, add_row,
                                &(struct summing){&stacks, files, groups}, error))
        return NULL;
    g_array_sort(files, most_first);
    stack_sums_sort(&stacks);

    Table *rows = table_new_stored(columns);
    for (guint i = 0; i < files->len && (!request->limit || i < request->limit); i++) {
        const struct file_sum *file = &g_array_index(files, struct file_sum, i);
        table_add_row(rows,
                      (struct value[]){
                          share_value((double)file->count, query.whole), integer_value(file->count),
                          seconds_value(file->time),
                          text_value(file->path ? file->path : "[swap or unknown]"),
                          table_take_table(rows, stack_sums_table(&stacks, file->group, false))});
    }
    return rows;
}

char *view_faults_footnote(const Profile *profile)
{
    const struct meta_faults *totals = &profile->paging.fault_totals;
    if (totals->minor == 0)
        return NULL;
    return g_strdup_printf(
        "This view lists major faults, which read from a disk. The %s minor fault%s were only "
        "counted. To see where memory is first touched, record with `-e page-faults`, and run "
        "`report --source page-faults`.",
        readable_count(totals->minor).text, plural(totals->minor));
}
