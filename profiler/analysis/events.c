#include "profiler/analysis/events.h"

struct events events_of(const Profile *profile, const struct selection *selection,
                        struct sample_rows rows)
{
    uint32_t source = selection->source;
    enum source_kind kind =
        source == ALL_SAMPLED_SOURCES ? SOURCE_SAMPLED : profile_source(profile, source)->kind;
    struct events events = {profile,   selection_span(selection),
                            source,    kind == SOURCE_WALL ? TIMER_SOURCE : source,
                            rows.idle, selection->whole_waits};
    bool has_timer = events.sampled_source == TIMER_SOURCE || source == ALL_SAMPLED_SOURCES;
    events.lengths[EVENTS_SAMPLES] =
        kind == SOURCE_SAMPLED || kind == SOURCE_WALL ? profile->samples->len : 0;
    events.lengths[EVENTS_GAPS] = has_timer && rows.gaps ? profile->gaps->len : 0;
    events.lengths[EVENTS_BLOCKED] =
        kind == SOURCE_WAIT || kind == SOURCE_WALL ? profile->stints->len : 0;
    events.lengths[EVENTS_RUNNABLE] =
        kind == SOURCE_WALL ? profile->stints->len + (rows.gaps ? profile->thefts->len : 0) : 0;
    events.lengths[EVENTS_FAULTS] = kind == SOURCE_FAULTS ? profile->faults->len : 0;
    for (size_t part = 0; part < EVENT_PART_COUNT; part++)
        events.count += events.lengths[part];
    return events;
}

static bool get_sample(const struct events *events, const struct sample *sample,
                       struct event *event)
{
    if ((sample->source != events->sampled_source && events->source != ALL_SAMPLED_SOURCES) ||
        (sample->is_idle && !events->with_idle) || !span_holds(events->span, sample->time))
        return false;
    *event = (struct event){sample->time,
                            sample->time,
                            sample->address,
                            profile_source(events->profile, sample->source)->weight,
                            sample->process_name,
                            sample->thread,
                            sample->stack,
                            sample->source,
                            .cpu = sample->cpu,
                            .count = 1,
                            .flags = sample->flags,
                            .is_idle = sample->is_idle,
                            .lacks_stack = !sample->has_stack};
    return true;
}

static bool clip(const struct events *events, struct event *event)
{
    event->from = MAX(event->from, events->span.from);
    event->until = MIN(event->until, events->span.until);
    event->weight = (double)(event->until - event->from) / 1e9;
    return event->until > event->from;
}

static bool get_gap(const struct events *events, const struct gap *gap, struct event *event)
{
    uint64_t until = MAX(gap->until, gap->from + 1);
    *event = (struct event){gap->from,
                            until,
                            .process_name = profile_process_of(events->profile, gap->thread)->name,
                            gap->thread,
                            gap->stack,
                            TIMER_SOURCE,
                            .cpu = -1};
    if (!clip(events, event))
        return false;
    event->weight *= (double)gap->time / (double)(until - gap->from);
    return true;
}

static bool get_wait(const struct events *events, size_t index, bool blocked, struct event *event)
{
    const struct stint *stint = profile_stint(events->profile, index);
    struct span span = blocked ? stint_blocked(stint) : stint_runnable(stint);
    *event = (struct event){span.from,
                            events->whole_waits ? stint->entered : span.until,
                            .process_name = stint->process_name,
                            stint->thread,
                            blocked ? stint->stack : stint->runnable_stack,
                            events->source,
                            (uint32_t)index,
                            -1,
                            1};
    return !stint->is_idle && clip(events, event);
}

static bool get_runnable(const struct events *events, size_t index, struct event *event)
{
    size_t stints = events->profile->stints->len;
    if (index < stints)
        return get_wait(events, index, false, event);
    bool exists = get_gap(events, profile_theft(events->profile, index - stints), event);
    event->source = events->source;
    return exists;
}

static bool get_fault(const struct events *events, size_t index, struct event *event)
{
    const struct fault *fault = profile_fault(events->profile, index);
    *event = (struct event){fault->time,
                            fault->time,
                            0,
                            1,
                            fault->process_name,
                            fault->thread,
                            fault->stack,
                            events->source,
                            (uint32_t)index,
                            fault->cpu,
                            1};
    return span_holds(events->span, fault->time);
}

static bool get_of_part(const struct events *events, enum event_part part, size_t index,
                        struct event *event)
{
    switch (part) {
    case EVENTS_SAMPLES:
        return get_sample(events, profile_sample(events->profile, index), event);
    case EVENTS_GAPS:
        return get_gap(events, profile_gap(events->profile, index), event);
    case EVENTS_FAULTS:
        return get_fault(events, index, event);
    case EVENTS_RUNNABLE:
        return get_runnable(events, index, event);
    default:
        return get_wait(events, index, true, event);
    }
}

bool events_get(const struct events *events, size_t row, struct event *event)
{
    enum event_part part = 0;
    while (row >= events->lengths[part])
        row -= events->lengths[part++];
    bool exists = get_of_part(events, part, row, event);
    event->part = (uint8_t)part;
    return exists && !profile_process_of(events->profile, event->thread)->is_redacted;
}
