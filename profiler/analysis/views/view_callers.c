/* The callers view: a row for each direct caller, which holds the tree of the callers above it. */
#include "base/pair_map.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/analysis/views/tree_order.h"
#include "profiler/analysis/views/view.h"

#define ROOT UINT32_MAX /* as a function */

/* Unless all is asked for, these bound the tree. */
#define LEAST_PART 0.05
enum {
    USUAL_LEVELS = 8,
    MOST_LEVELS = 64,
};

/* Caller 0 is the function itself. */
struct caller {
    uint32_t function, callee;
    size_t last_stack; /* that was added to it, counted from 1 */
    double total;
};

struct tree {
    const Profile *profile;
    const char *function;
    unsigned levels;
    double least, whole;
    const char *total_title;
    GArray *callers;
    struct pair_map numbers; /* by callee and function */
    size_t stacks;
};

static struct caller *caller_at(const struct tree *tree, uint32_t index)
{
    return &g_array_index(tree->callers, struct caller, index);
}

/* A stack counts once for each direct caller, with its innermost call. */
static void add_path(struct tree *tree, struct frame_walk walk, double weight)
{
    uint32_t callee = 0;
    for (unsigned level = 0; level < tree->levels; level++) {
        bool has_caller = frame_walk_next(&walk);
        if (!has_caller && level > 0)
            return;
        uint32_t function = has_caller ? walk.frame->function : ROOT;
        uint32_t *number = pair_map_slot(&tree->numbers, callee, function);
        if (!*number)
            *number = PROFILE_ADD(tree->callers, (struct caller){function, callee});
        struct caller *caller = caller_at(tree, callee = *number);
        if (caller->last_stack == tree->stacks)
            return;
        caller->last_stack = tree->stacks;
        caller->total += weight;
        if (!has_caller)
            return;
    }
}

static void add_stack(void *context, const struct value *cells)
{
    struct tree *tree = context;
    bool is_counted = false;
    tree->stacks++;
    for (struct frame_walk walk = frame_walk_start(tree->profile, (uint32_t)cells[0].integer);
         frame_walk_next(&walk);) {
        if (walk.function->name != tree->function)
            continue;
        add_path(tree, walk, cells[1].real);
        caller_at(tree, 0)->total += is_counted ? 0 : cells[1].real;
        is_counted = true;
    }
}

static const struct function *function_of(const struct tree *tree, const struct caller *caller)
{
    static const struct function root = {"[root]", .kind = FUNCTION_MARKER};
    return caller->function == ROOT ? &root : profile_function(tree->profile, caller->function);
}

static uint32_t shown_callee_of(const void *context, uint32_t index)
{
    const struct tree *tree = context;
    const struct caller *caller = caller_at(tree, index);
    return caller->callee == 0 || caller->total > tree->least ? caller->callee : TREE_HIDDEN;
}

static double total_of(const void *tree, uint32_t index)
{
    return caller_at(tree, index)->total;
}

static const char *name_of(const void *tree, uint32_t index)
{
    return function_of(tree, caller_at(tree, index))->name;
}

static Table *new_rows(const struct tree *tree, const char *last, enum unit unit)
{
    return table_new_stored((const struct column[]){{"total_share", UNIT_SHARE},
                                                    {tree->total_title, UNIT_SECONDS},
                                                    {"function", UNIT_TEXT},
                                                    {"module", UNIT_TEXT},
                                                    {last, unit},
                                                    {0}});
}

static void add_row(const struct tree *tree, Table *rows, uint32_t index, struct value last)
{
    const struct caller *caller = caller_at(tree, index);
    const struct function *function = function_of(tree, caller);
    const char *module = function->kind == FUNCTION_MARKER
                             ? NULL
                             : profile_module(tree->profile, function->module)->name;
    table_add_row(rows, (struct value[]){share_value(caller->total, tree->whole),
                                         real_value(caller->total), text_value(function->name),
                                         text_value(module), last});
}

/* Takes the rows of `order` from `*next` up to the next direct caller. */
static Table *rows_above(const struct tree *tree, const GArray *order, guint *next)
{
    Table *rows = new_rows(tree, "depth", UNIT_ID);
    for (; *next < order->len && tree_row_at(order, *next).depth > 0; ++*next) {
        struct tree_row row = tree_row_at(order, *next);
        add_row(tree, rows, row.node, integer_value(row.depth));
    }
    return rows;
}

Table *view_callers(const Profile *profile, const struct view_request *request, GError **error)
{
    const struct source *source = profile_source(profile, request->selection.source);
    g_autoptr(GArray) callers = g_array_new(false, true, sizeof(struct caller));
    struct tree tree = {profile,
                        request->function,
                        request->wants_all ? MOST_LEVELS : USUAL_LEVELS,
                        .whole = source->total,
                        source->in_seconds ? "total_s" : "total_events",
                        g_array_set_size(callers, 1)};
    struct query query = {.columns = {PLAIN("stack_id"), SUM("weight", NULL)}};
    bool is_read =
        selected_samples_visit(profile, &request->selection, &query, add_stack, &tree, error);
    pair_map_clear(&tree.numbers);
    if (!is_read)
        return NULL;
    tree.least = request->wants_all ? 0 : LEAST_PART * caller_at(&tree, 0)->total;
    g_autoptr(GArray) order =
        tree_order((struct tree_shape){&tree, callers->len, shown_callee_of, total_of, name_of});

    Table *rows = new_rows(&tree, "callers", UNIT_TABLE);
    for (guint next = 0;
         next < order->len && (!request->limit || rows->row_count < request->limit);) {
        uint32_t direct = tree_row_at(order, next++).node;
        add_row(&tree, rows, direct, table_take_table(rows, rows_above(&tree, order, &next)));
    }
    return rows;
}
