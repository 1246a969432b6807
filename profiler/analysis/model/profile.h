/*
 * A trace, loaded: the same model whether Linux or Windows wrote it.
 *
 * Things refer to each other by index, and index 0 of each kind means "none" or "unknown". Stacks
 * form a tree of locations from the root, so a sample holds one number. Times are nanoseconds since
 * the start of the trace. All text is valid UTF-8, comes from the trace, and must not be trusted.
 */
#pragma once

#include "profiler/analysis/model/abilities.h"
#include "profiler/analysis/model/account.h"
#include "profiler/analysis/model/code.h"
#include "profiler/analysis/model/counting.h"
#include "profiler/analysis/model/marking.h"
#include "profiler/analysis/model/paging.h"
#include "profiler/analysis/model/sampling.h"
#include "profiler/analysis/model/span.h"
#include "profiler/analysis/model/tasks.h"
#include "profiler/analysis/model/waiting.h"
#include "profiler/trace/etl_reader.h"
#include "profiler/trace/kernel_records.h"

/* The file that was read. */
struct profile_file {
    bool finished;
    struct etl_access access;
    struct log_header header;
    struct etl_damage damage;
};

/* Which part of the target's work was recorded. */
struct extent {
    uint64_t duration;
    uint64_t begin, end;    /* of the recording proper, which follows an attach */
    uint64_t last_activity; /* the last kernel record that is no sample and no rundown */
    struct meta_window window;
    struct meta_series series; /* zeroed unless it is made of windows; else that of the first */
    uint64_t missing;          /* the time between those windows */
    uint64_t size_limit;       /* 0 unless it ended the recording */
    bool is_cut_short;
    struct meta_left_out left_out; /* over all runs, like the next */
    struct meta_outlived outlived;
    struct meta_dropped dropped; /* all of them, with the events that were inherited at first */
    uint64_t dropped_at;         /* the first */
    int32_t pacer_status;        /* as in struct meta_pacer, of the last run; 0 without one */
};

typedef struct profile {
    struct profile_file file;
    struct abilities tells;
    struct meta_machine machine; /* zeroed if the trace lacks it, like the next */
    struct meta_recording recording;
    struct meta_origin origin; /* zeroed unless perf has recorded it */
    struct extent extent;

    struct code code;
    struct tasks_seen tasks;
    struct sampling sampling;
    struct counting counting;
    struct waiting waiting;
    struct paging paging;
    struct marking marking;

    struct charges charges;
    struct account account;
    GStringChunk *text;
} Profile;

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* With only its "none" entries and the timer. */
Profile *profile_new(void);

/* A stack of one marker frame. */
uint32_t profile_add_marker(Profile *profile, const char *name);

/* The status other than 0 with which the command ended, or else 0. */
int32_t profile_failure_status(const Profile *profile);

/* The index of the source of this kind, or 0 if the trace has none. */
uint32_t profile_source_of_kind(const Profile *profile, enum source_kind kind);

/* The stack without its kernel frames, unless it has no others. */
uint32_t profile_user_stack(const Profile *profile, uint32_t stack);

const char *profile_keep(Profile *profile, const char *text);

#define PROFILE_ACCESSOR(name, type, array)                                                        \
    static inline struct type *name(const Profile *profile, size_t index)                          \
    {                                                                                              \
        return &g_array_index(profile->array, struct type, index);                                 \
    }
PROFILE_ACCESSOR(profile_module, profile_module, code.modules)
PROFILE_ACCESSOR(profile_function, function, code.functions)
PROFILE_ACCESSOR(profile_frame, frame, code.frames)
PROFILE_ACCESSOR(profile_location, location, code.locations)
PROFILE_ACCESSOR(profile_stack, stack_node, code.stacks)
PROFILE_ACCESSOR(profile_process, profile_process, tasks.processes)
PROFILE_ACCESSOR(profile_thread, profile_thread, tasks.threads)
PROFILE_ACCESSOR(profile_source, source, sampling.sources)
PROFILE_ACCESSOR(profile_sample, sample, sampling.samples)
PROFILE_ACCESSOR(profile_gap, gap, account.gap_list)
PROFILE_ACCESSOR(profile_theft, gap, account.thefts)
PROFILE_ACCESSOR(profile_counter, counter, counting.counters)
PROFILE_ACCESSOR(profile_run, run, counting.runs)
PROFILE_ACCESSOR(profile_interval, interval, counting.intervals)
PROFILE_ACCESSOR(profile_stint, stint, waiting.stints)
PROFILE_ACCESSOR(profile_wake, wake, waiting.wakes)
PROFILE_ACCESSOR(profile_fault, fault, paging.faults)
PROFILE_ACCESSOR(profile_mark, mark, marking.marks)
PROFILE_ACCESSOR(profile_image, image, tasks.images)
PROFILE_ACCESSOR(profile_shortfall, shortfall, charges.shortfalls)

/* The part of a task's life that was recorded. */
static inline struct span profile_life(const Profile *profile, uint64_t start, uint64_t end)
{
    uint64_t from = start == NO_TIME ? profile->extent.begin : start;
    return (struct span){from, MAX(from, end == NO_TIME ? profile->extent.end : end)};
}

static inline const struct profile_process *profile_process_of(const Profile *profile,
                                                               uint32_t thread)
{
    return profile_process(profile, profile_thread(profile, thread)->process);
}

/* 0 for a sample that has its source's. */
static inline uint64_t profile_own_period(const Profile *profile, size_t sample)
{
    const GArray *periods = profile->sampling.periods;
    return sample < periods->len ? g_array_index(periods, uint64_t, sample) : 0;
}

/* What a sample stands for: nanoseconds for the timer, else events. */
static inline uint64_t profile_sample_period(const Profile *profile, size_t sample)
{
    uint64_t own = profile_own_period(profile, sample);
    return own ? own : profile_source(profile, profile_sample(profile, sample)->source)->period;
}

static inline uint64_t profile_timer_time(const Profile *profile, struct period_sum samples)
{
    return period_sum_total(samples, profile_source(profile, TIMER_SOURCE)->period);
}

static inline enum frame_kind profile_frame_kind(const Profile *profile, const struct frame *frame)
{
    const struct function *function = profile_function(profile, frame->function);
    return function->kind == FUNCTION_MARKER ? FRAME_MARKER
                                             : profile_module(profile, function->module)->kind;
}

/* The innermost frame of a stack. */
static inline const struct frame *profile_leaf(const Profile *profile, uint32_t stack)
{
    uint32_t location = profile_stack(profile, stack)->location;
    return profile_frame(profile, profile_location(profile, location)->first_frame);
}

/* 0 for an estimated wait, which may have been for another lock than its waker released. */
static inline uint32_t stint_waker_stack(const Profile *profile, const struct stint *stint)
{
    return stint->evidence == EVIDENCE_ESTIMATED ? 0 : profile_wake(profile, stint->wake)->stack;
}

/* NULL for location 0. */
static inline const char *profile_variable_name(const Profile *profile, uint32_t location)
{
    return location ? profile_function(
                          profile,
                          profile_frame(profile, profile_location(profile, location)->first_frame)
                              ->function)
                          ->name
                    : NULL;
}

/* Appends an item to one of the profile's arrays, and gives its index. */
#define PROFILE_ADD(array, ...) (g_array_append_vals(array, &(__VA_ARGS__), 1)->len - 1)
