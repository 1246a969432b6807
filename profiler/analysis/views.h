/*
 * The views of `report`, each a query. Shares are of the whole recording's CPU time or events,
 * whatever is selected, so the figures of two selections can be set side by side.
 */
#pragma once

#include "profiler/analysis/profile.h"
#include "profiler/analysis/query.h"

struct selection {
    const char *process; /* NULL: all */
    int pid, tid;        /* -1: all */
    uint32_t source;     /* an index: see lookup_source() */
};

struct view_request {
    struct selection selection;
    const char *function; /* NULL: all */
    size_t limit;         /* 0: none */
};

enum function_use {
    FUNCTION_IGNORED,
    FUNCTION_OPTIONAL,
    FUNCTION_REQUIRED,
};

struct view {
    const char *name;
    enum function_use function_use;
    Table *(*build)(const Profile *profile, const struct view_request *request, GError **error);
};

/* The default first, and at the end one without a name. */
extern const struct view views[];

const struct view *view_find(const char *name);

/* Fails if the selection or the function is nowhere in the trace, and says what is. */
Table *view_build(const struct view *view, const Profile *profile,
                  const struct view_request *request, GError **error);

/* Runs a query of one's own on the selected rows of the samples table. */
Table *view_query_samples(const Profile *profile, struct query *query,
                          const struct selection *selection, GError **error);

/* The selected samples by process and stack: the columns process, stack_id and count. */
Table *view_stacks(const Profile *profile, const struct selection *selection, GError **error);
