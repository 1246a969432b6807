#include "profiler/analysis/load/load_marks.h"

#include "include/truecycle/mark.h"

enum {
    MOST_OPEN = 4096
};

static bool end_span(Profile *profile, GArray *open, const struct mark *end)
{
    guint best = open->len;
    for (guint i = open->len; i-- > 0;) {
        const struct mark *mark = profile_mark(profile, g_array_index(open, uint32_t, i));
        if (mark->text == end->text && (best == open->len || mark->thread == end->thread))
            best = i;
        if (best == i && mark->thread == end->thread)
            break;
    }
    if (best == open->len)
        return false;
    struct mark *span = profile_mark(profile, g_array_index(open, uint32_t, best));
    span->end = MAX(end->time, span->time);
    g_array_remove_index(open, best);
    return true;
}

void load_marks_add(Profile *profile, TaskLoader *tasks, StackLoader *stacks, GArray *open,
                    const struct meta_mark *record)
{
    uint64_t time = log_header_elapsed_ns(&profile->file.header, record->ticks);
    struct mark mark = {time, time, profile_keep(profile, record->text),
                        task_loader_thread(tasks, record->tid),
                        .is_span = record->kind != TRUECYCLE_MARK_INSTANT};
    profile->marking.marks_dropped += record->dropped;
    if (record->kind == TRUECYCLE_MARK_END && end_span(profile, open, &mark))
        return;
    mark.stack =
        stack_loader_intern(stacks, mark.thread, time, record->frames.items, record->frames.count);
    mark.lacks_start = record->kind == TRUECYCLE_MARK_END;
    if (mark.lacks_start)
        mark.time = 0;
    if (record->kind == TRUECYCLE_MARK_BEGIN) {
        mark.end = NO_TIME;
        g_array_append_val(open, profile->marking.marks->len);
        if (open->len > MOST_OPEN)
            g_array_remove_index(open, 0);
    }
    g_array_append_val(profile->marking.marks, mark);
}

static int earliest_first(const void *left, const void *right)
{
    const struct mark *a = left;
    const struct mark *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void load_marks_finish(Profile *profile)
{
    g_array_sort(profile->marking.marks, earliest_first);
}
