/* The locks view. Conditions come after all locks, since waiting for work is no contention. */
#include "base/time_units.h"
#include "profiler/analysis/views/lock_calls.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/analysis/views/stack_sums.h"
#include "profiler/analysis/views/view.h"

struct summing {
    const Locks *locks;
    StackSums *waiters, *wakers;
};

static void add_row(void *context, const struct value *cells)
{
    const struct summing *summing = context;
    const Profile *profile = summing->waiters->profile;
    uint32_t index = (uint32_t)cells[0].integer;
    uint32_t lock = summing->locks->of_stint[index];
    if (lock == NO_LOCK)
        return;
    const struct stint *stint = profile_stint(profile, index);
    stack_sums_add_wait(summing->waiters, lock, stint->stack, index, cells[1].real);
    uint32_t waker = stint_waker_stack(profile, stint);
    if (waker)
        stack_sums_add(summing->wakers, lock, waker, index, cells[1].real);
}

/* One sum for each lock that was waited for, under its heaviest stack. */
static GArray *total_by_lock(const StackSums *waiters)
{
    GArray *totals = g_array_new(false, false, sizeof(struct stack_sum));
    for (guint i = 0; i < waiters->sums->len; i++) {
        const struct stack_sum *sum = stack_sums_at(waiters, i);
        if (i == 0 || sum[-1].group != sum->group) {
            g_array_append_vals(totals, sum, 1);
            continue;
        }
        struct stack_sum *total = &g_array_index(totals, struct stack_sum, totals->len - 1);
        total->count += sum->count;
        total->weight += sum->weight;
        total->estimated += sum->estimated;
        total->unfinished += sum->unfinished;
        total->stuck += sum->stuck;
        total->longest = MAX(total->longest, sum->longest);
        total->sampled |= sum->sampled;
    }
    return totals;
}

static int most_contended_first(const void *left, const void *right, void *locks)
{
    const struct stack_sum *a = left;
    const struct stack_sum *b = right;
    int order = (int)locks_at(locks, a->group)->kind - (int)locks_at(locks, b->group)->kind;
    return order ? order : (a->weight < b->weight) - (a->weight > b->weight);
}

Table *view_locks(const Profile *profile, const struct view_request *request, GError **error)
{
    static const struct column columns[] = {
        {"share", UNIT_SHARE},
        {"wait_s", UNIT_SECONDS},
        {"count", UNIT_COUNT},
        {"longest_s", UNIT_SECONDS},
        {"still_blocked", UNIT_COUNT},
        {"stuck", UNIT_COUNT},
        {"cpu_in_calls_s", UNIT_SECONDS},
        {"kind", UNIT_TEXT},
        {"lock", UNIT_TEXT},
        {"address", UNIT_ADDRESS},
        {"addresses", UNIT_COUNT},
        {"process", UNIT_TEXT},
        {"pid", UNIT_ID},
        {"sampled", UNIT_FLAG},
        {"estimated_share", UNIT_SHARE},
        {"waiters", UNIT_TABLE},
        {"wakers", UNIT_TABLE},
        {0},
    };
    g_auto(Locks) locks = locks_find(profile);
    g_auto(StackSums) waiters = stack_sums_new(profile);
    g_auto(StackSums) wakers = stack_sums_new(profile);
    struct query query = {.columns = {PLAIN("index"), PLAIN("weight")}};
    struct selection selection = request->selection;
    selection.whole_waits = true;
    if (!selected_samples_visit(profile, &selection, &query, add_row,
                                &(struct summing){&locks, &waiters, &wakers}, error))
        return NULL;
    stack_sums_sort(&waiters);
    stack_sums_sort(&wakers);
    g_autoptr(GArray) totals = total_by_lock(&waiters);
    g_array_sort_with_data(totals, most_contended_first, &locks);
    g_autofree double *cpu_time = lock_calls_cpu_time(profile, &locks, request->selection);

    Table *rows = table_new_stored(columns);
    for (guint i = 0; i < totals->len && (!request->limit || i < request->limit); i++) {
        const struct stack_sum *total = &g_array_index(totals, struct stack_sum, i);
        const struct lock *lock = locks_at(&locks, total->group);
        const struct value cells[] = {
            share_value(total->weight, time_in_seconds(profile->waiting.wait_time +
                                                       profile->waiting.inactive_time)),
            real_value(total->weight),
            integer_value(total->count),
            real_value(total->longest),
            integer_value(total->unfinished),
            integer_value(total->stuck),
            real_value(cpu_time[total->group]),
            text_value(waiting_kind_name(lock->kind)),
            table_take_text(rows, lock_name(profile, lock)),
            integer_value((int64_t)lock->address),
            integer_value(lock->addresses),
            text_value(profile_process(profile, lock->process)->name),
            integer_value(profile_process(profile, lock->process)->pid),
            integer_value(total->sampled),
            share_value(total->estimated, total->weight),
            table_take_table(rows, stack_sums_table(&waiters, total->group, true)),
            profile->tells.wakers
                ? table_take_table(rows, stack_sums_table(&wakers, total->group, true))
                : NULL_VALUE,
        };
        table_add_row(rows, cells);
    }
    return rows;
}

char *view_locks_footnote(const Profile *profile)
{
    if (!profile->origin.recorder)
        return NULL;
    for (guint i = 0; i < profile->waiting.stints->len; i++)
        if (profile_stint(profile, i)->address)
            return NULL;
    return g_strdup("A perf.data file tells of locks only if it was recorded with "
                    "`-e context-switches/period=1/ --call-graph dwarf`.");
}
