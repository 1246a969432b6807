/* The part of a profile that a view or an export is about. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/query.h"

#define ALL_SAMPLED_SOURCES UINT32_MAX

struct selection {
    const char *process;  /* NULL: all */
    int pid, tid;         /* -1: all */
    uint32_t source;      /* an index */
    struct span range;    /* zeroed: the whole trace */
    const Filter *filter; /* may be NULL */
    bool whole_waits;     /* a wait lasts until its thread runs again, as the program sees it */
};

static inline struct span selection_span(const struct selection *selection)
{
    return selection->range.until ? selection->range : (struct span){0, NO_TIME};
}

static inline bool selection_has_all_tasks(const struct selection *selection)
{
    return !selection->process && selection->pid < 0 && selection->tid < 0 && !selection->filter;
}

/* Adds the filter, and conditions on the columns process, pid and tid. Tables take the range by
 * themselves. */
void selection_restrict(const struct selection *selection, struct query *query);
