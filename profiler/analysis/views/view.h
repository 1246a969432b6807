/*
 * The views of `report`, each a query. Shares are of the whole recording's CPU time or events,
 * whatever is selected, so the figures of two selections can be set side by side.
 */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/query.h"
#include "profiler/analysis/tables/selection.h"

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

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): most views leave the last out */
struct view {
    const char *name;
    enum function_use function_use;
    Table *(*build)(const Profile *profile, const struct view_request *request, GError **error);
    enum source_kind about; /* SOURCE_SAMPLED if it can show any source */
};

/* The default first, and at the end one without a name. */
extern const struct view views[];

const struct view *view_find(const char *name);

/* Fails if the function, or what the view is about, is not in the trace. */
Table *view_build(const struct view *view, const Profile *profile,
                  const struct view_request *request, GError **error);

/* The views that have a file of their own. */
Table *view_waits(const Profile *profile, const struct view_request *request, GError **error);
Table *view_locks(const Profile *profile, const struct view_request *request, GError **error);
Table *view_faults(const Profile *profile, const struct view_request *request, GError **error);
Table *view_usage(const Profile *profile, const struct view_request *request, GError **error);
Table *view_processes(const Profile *profile, const struct view_request *request, GError **error);

/* The selected rows by process and stack: the columns process, stack_id, count and weight. */
Table *view_stacks(const Profile *profile, const struct selection *selection, GError **error);
