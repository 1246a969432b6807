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
    bool wants_all;       /* also the detail that is usually left out */
    bool sorts_by_total;
    bool leaves_out_source; /* of instructions, so that no file is opened */
};

enum function_use {
    FUNCTION_IGNORED,
    FUNCTION_OPTIONAL,
    FUNCTION_REQUIRED,
};

/* How its rows are laid out as text. */
enum view_layout {
    VIEW_TABLE,
    VIEW_TREE,    /* a limit prunes it by weight, where others are cut after so many rows */
    VIEW_LISTING, /* of source lines */
    VIEW_INSTRUCTIONS,
    VIEW_CALLERS,          /* each row with the tree that it holds */
    VIEW_CHARTS,           /* each row with its course over time */
    VIEW_TABLE_AND_PLACES, /* where names were looked for */
    VIEW_TABLE_AND_STACKS,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): most views leave the last out */
struct view {
    const char *name;
    enum function_use function_use;
    Table *(*build)(const Profile *profile, const struct view_request *request, GError **error);
    enum source_kind about; /* SOURCE_SAMPLED if it can show any source */
    enum view_layout layout;
    const char *function_label; /* heads the function's name above the rows; may be NULL */
    char *(*footnote)(const Profile *profile); /* it, or what it returns, may be NULL */
    bool is_default; /* of some kind of trace, so that findings explain why it is empty */
    bool has_totals; /* by which it can be sorted */
};

/* The default first, and at the end one without a name. */
extern const struct view views[];

const struct view *view_find(const char *name);

/* The one to show if none was asked for. */
const struct view *view_default(const Profile *profile);

/* Fails if the function, or what the view is about, is not in the trace. */
Table *view_build(const struct view *view, const Profile *profile,
                  const struct view_request *request, GError **error);

/* The views that have a file of their own. */
Table *view_instructions(const Profile *profile, const struct view_request *request,
                         GError **error);
Table *view_callers(const Profile *profile, const struct view_request *request, GError **error);
Table *view_programs(const Profile *profile, const struct view_request *request, GError **error);
Table *view_waits(const Profile *profile, const struct view_request *request, GError **error);
Table *view_locks(const Profile *profile, const struct view_request *request, GError **error);
Table *view_faults(const Profile *profile, const struct view_request *request, GError **error);
Table *view_usage(const Profile *profile, const struct view_request *request, GError **error);
Table *view_processes(const Profile *profile, const struct view_request *request, GError **error);

char *view_locks_footnote(const Profile *profile);
char *view_faults_footnote(const Profile *profile);

/* The selected rows by process and stack: the columns process, stack_id, count and weight. */
Table *view_stacks(const Profile *profile, const struct selection *selection, GError **error);
