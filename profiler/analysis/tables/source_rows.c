#include "profiler/analysis/tables/source_rows.h"

#include "base/time_units.h"

struct source_rows source_rows_of(const Profile *profile, const struct selection *selection,
                                  struct sample_rows which)
{
    uint32_t source = selection->source;
    enum source_kind kind =
        source == ALL_SAMPLED_SOURCES ? SOURCE_SAMPLED : profile_source(profile, source)->kind;
    struct source_rows rows = {profile,    selection_span(selection),
                               source,     kind == SOURCE_WALL ? TIMER_SOURCE : source,
                               which.idle, selection->whole_waits};
    bool has_timer = rows.sampled_source == TIMER_SOURCE || source == ALL_SAMPLED_SOURCES;
    rows.lengths[ROWS_SAMPLES] =
        kind == SOURCE_SAMPLED || kind == SOURCE_WALL ? profile->sampling.samples->len : 0;
    rows.lengths[ROWS_GAPS] = has_timer && which.gaps ? profile->account.gap_list->len : 0;
    rows.lengths[ROWS_BLOCKED] =
        kind == SOURCE_WAIT || kind == SOURCE_WALL ? profile->waiting.stints->len : 0;
    rows.lengths[ROWS_RUNNABLE] =
        kind == SOURCE_WALL
            ? profile->waiting.stints->len + (which.gaps ? profile->account.thefts->len : 0)
            : 0;
    rows.lengths[ROWS_FAULTS] = kind == SOURCE_FAULTS ? profile->paging.faults->len : 0;
    for (size_t part = 0; part < ROW_PART_COUNT; part++)
        rows.count += rows.lengths[part];
    return rows;
}

static double weight_of(const Profile *profile, size_t sample)
{
    const struct source *source = profile_source(profile, profile_sample(profile, sample)->source);
    uint64_t own = profile_own_period(profile, sample);
    return own ? source_weigh(source, (struct period_sum){.own = own}) : source->weight;
}

static bool get_sample(const struct source_rows *rows, size_t index, struct source_row *row)
{
    const struct sample *sample = profile_sample(rows->profile, index);
    if ((sample->source != rows->sampled_source && rows->source != ALL_SAMPLED_SOURCES) ||
        (sample->is_idle && !rows->with_idle) || !span_holds(rows->span, sample->time))
        return false;
    *row = (struct source_row){sample->time,
                               sample->time,
                               sample->address,
                               weight_of(rows->profile, index),
                               sample->process_name,
                               sample->thread,
                               sample->stack,
                               sample->source,
                               (uint32_t)index,
                               .cpu = rows->profile->tells.no_cpus ? -1 : sample->cpu,
                               .count = 1,
                               .flags = sample->flags,
                               .is_idle = sample->is_idle,
                               .lacks_stack = !sample->has_stack};
    return true;
}

static bool clip(const struct source_rows *rows, struct source_row *row)
{
    row->from = MAX(row->from, rows->span.from);
    row->until = MIN(row->until, rows->span.until);
    row->weight = time_in_seconds(row->until - row->from);
    return row->until > row->from;
}

static bool get_gap(const struct source_rows *rows, const struct gap *gap, struct source_row *row)
{
    uint64_t until = MAX(gap->until, gap->from + 1);
    *row = (struct source_row){gap->from,
                               until,
                               .process_name = profile_process_of(rows->profile, gap->thread)->name,
                               gap->thread,
                               gap->stack,
                               TIMER_SOURCE,
                               .cpu = -1};
    if (!clip(rows, row))
        return false;
    row->weight *= (double)gap->time / (double)(until - gap->from);
    return true;
}

static bool get_wait(const struct source_rows *rows, size_t index, bool blocked,
                     struct source_row *row)
{
    const struct stint *stint = profile_stint(rows->profile, index);
    struct span span = blocked ? stint_blocked(stint) : stint_runnable(stint);
    *row = (struct source_row){span.from,
                               rows->whole_waits ? stint->entered : span.until,
                               .process_name = stint->process_name,
                               stint->thread,
                               blocked ? stint->stack : stint->runnable_stack,
                               rows->source,
                               (uint32_t)index,
                               -1,
                               1};
    return !stint->is_idle && clip(rows, row);
}

static bool get_runnable(const struct source_rows *rows, size_t index, struct source_row *row)
{
    size_t stints = rows->profile->waiting.stints->len;
    if (index < stints)
        return get_wait(rows, index, false, row);
    bool exists = get_gap(rows, profile_theft(rows->profile, index - stints), row);
    row->source = rows->source;
    return exists;
}

static bool get_fault(const struct source_rows *rows, size_t index, struct source_row *row)
{
    const struct fault *fault = profile_fault(rows->profile, index);
    *row = (struct source_row){fault->time,
                               fault->time,
                               0,
                               1,
                               fault->process_name,
                               fault->thread,
                               fault->stack,
                               rows->source,
                               (uint32_t)index,
                               fault->cpu,
                               1};
    return span_holds(rows->span, fault->time);
}

static bool get_of_part(const struct source_rows *rows, enum row_part part, size_t index,
                        struct source_row *row)
{
    switch (part) {
    case ROWS_SAMPLES:
        return get_sample(rows, index, row);
    case ROWS_GAPS:
        return get_gap(rows, profile_gap(rows->profile, index), row);
    case ROWS_FAULTS:
        return get_fault(rows, index, row);
    case ROWS_RUNNABLE:
        return get_runnable(rows, index, row);
    default:
        return get_wait(rows, index, true, row);
    }
}

bool source_rows_get(const struct source_rows *rows, size_t number, struct source_row *row)
{
    enum row_part part = 0;
    while (number >= rows->lengths[part])
        number -= rows->lengths[part++];
    bool exists = get_of_part(rows, part, number, row);
    row->part = (uint8_t)part;
    return exists && !profile_process_of(rows->profile, row->thread)->is_redacted;
}
