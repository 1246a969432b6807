/* The waits view: blocked time by kind and stack. */
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/model/idling.h"
#include "profiler/analysis/tables/stack_cells.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/analysis/views/stack_sums.h"
#include "profiler/analysis/views/view.h"
#include "profiler/analysis/views/wait_names.h"

/* A sum's group is its kind, with this bit for threads that only idle. */
#define IDLE_GROUP 0x100

struct summing {
    StackSums *sums;
    const bool *is_idle;
};

static void add_row(void *context, const struct value *cells)
{
    const struct summing *summing = context;
    uint32_t index = (uint32_t)cells[0].integer;
    const struct stint *stint = profile_stint(summing->sums->profile, index);
    stack_sums_add_wait(summing->sums,
                        stint->kind | (summing->is_idle[stint->thread] ? IDLE_GROUP : 0),
                        stint->stack, index, cells[1].real);
}

static int idle_ones_last(const void *left, const void *right)
{
    int order = (int)(((const struct stack_sum *)left)->group & IDLE_GROUP) -
                (int)(((const struct stack_sum *)right)->group & IDLE_GROUP);
    return order ? order : stack_sum_heaviest_first(left, right);
}

Table *view_waits(const Profile *profile, const struct view_request *request, GError **error)
{
    static const struct column columns[] = {
        {"share", UNIT_SHARE},       {"wait_s", UNIT_SECONDS},      {"count", UNIT_COUNT},
        {"longest_s", UNIT_SECONDS}, {"still_blocked", UNIT_COUNT}, {"stuck", UNIT_COUNT},
        {"idle", UNIT_FLAG},         {"kind", UNIT_TEXT},           {"call", UNIT_TEXT},
        {"function", UNIT_TEXT},     {"under", UNIT_TEXT},          {"file", UNIT_TEXT},
        {"line", UNIT_ID},           {"sampled", UNIT_FLAG},        {"estimated_share", UNIT_SHARE},
        {"stack", UNIT_TEXT},        {"frames", UNIT_TABLE},        {0},
    };
    g_auto(StackSums) sums = stack_sums_new(profile);
    g_autofree bool *is_idle = idling_threads(profile);
    struct query query = {.columns = {PLAIN("index"), PLAIN("weight")}};
    if (!selected_samples_visit(profile, &request->selection, &query, add_row,
                                &(struct summing){&sums, is_idle}, error))
        return NULL;
    g_array_sort(sums.sums, idle_ones_last);
    g_autoptr(GPtrArray) callers = wait_names_tell_apart(&sums);

    Table *rows = table_new_stored(columns);
    for (guint i = 0; i < sums.sums->len && (!request->limit || i < request->limit); i++) {
        const struct stack_sum *sum = stack_sums_at(&sums, i);
        struct call_site site = stack_sums_call_site(profile, sum->stack);
        const struct value cells[] = {
            share_value(sum->weight, query.whole),
            real_value(sum->weight),
            integer_value(sum->count),
            real_value(sum->longest),
            integer_value(sum->unfinished),
            integer_value(sum->stuck),
            integer_value((sum->group & IDLE_GROUP) != 0),
            text_value(waiting_kind_name(sum->group % IDLE_GROUP)),
            text_value(site.call),
            text_value(site.function),
            table_take_text(rows, g_strdup(callers->pdata[i])),
            text_value(site.frame->file),
            integer_unless_zero(site.frame->line),
            integer_value(sum->sampled),
            share_value(sum->estimated, sum->weight),
            stack_cells_text(rows, profile, sum->stack),
            stack_cells_frames(rows, profile, sum->stack),
        };
        table_add_row(rows, cells);
    }
    return rows;
}
