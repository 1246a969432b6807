/* The views of processes: their tree, the heaviest family first, and their sums by program. */
#include "profiler/analysis/tables/tables.h"
#include "profiler/analysis/views/tree_order.h"
#include "profiler/analysis/views/view.h"

/* Node 0 stands above all processes whose parent is not shown. */
struct node {
    size_t row; /* + 1; 0 if the process is not shown */
    uint32_t parent;
    double family_weight, family_cpu_time;
};

static uint32_t shown_parent_of(const void *nodes, uint32_t index)
{
    const struct node *node = (const struct node *)nodes + index;
    return node->row ? node->parent : TREE_HIDDEN;
}

static double family_weight_of(const void *nodes, uint32_t index)
{
    return ((const struct node *)nodes)[index].family_weight;
}

static struct node *build_tree(const Profile *profile, const Table *rows)
{
    struct node *nodes = g_new0(struct node, profile->tasks.processes->len);
    for (size_t row = 0; row < rows->row_count; row++) {
        uint32_t index = (uint32_t)table_cell_named(rows, row, "index").integer;
        uint32_t parent = profile_process(profile, index)->parent;
        nodes[index] =
            (struct node){row + 1, nodes[parent].row ? parent : 0,
                          .family_weight = table_value_number(table_cell_named(rows, row, "share")),
                          table_value_number(table_cell_named(rows, row, "cpu_time_s"))};
    }
    for (guint index = profile->tasks.processes->len; index-- > 1;) {
        nodes[nodes[index].parent].family_weight += nodes[index].family_weight;
        nodes[nodes[index].parent].family_cpu_time += nodes[index].family_cpu_time;
    }
    return nodes;
}

/* The last column of `rows`, the index, gives way to the two of the tree. */
static Table *in_tree_order(const Profile *profile, const Table *rows, size_t limit)
{
    g_autofree struct node *nodes = build_tree(profile, rows);
    size_t kept = rows->columns->len - 1;
    Table *tree = table_new_stored(NULL);
    table_add_column(tree, "family_cpu_time_s", UNIT_SECONDS);
    for (size_t i = 0; i < kept; i++)
        table_add_column(tree, table_column(rows, i)->name, table_column(rows, i)->unit);
    table_add_column(tree, "depth", UNIT_ID);

    g_autoptr(GArray) order = tree_order((struct tree_shape){nodes, profile->tasks.processes->len,
                                                             shown_parent_of, family_weight_of});
    for (guint at = 0; at < order->len && (!limit || at < limit); at++) {
        struct tree_row row = tree_row_at(order, at);
        const struct node *node = &nodes[row.node];
        bool has_children = at + 1 < order->len && tree_row_at(order, at + 1).depth > row.depth;
        struct value cells[QUERY_MAX_COLUMNS] = {
            has_children ? real_value(node->family_cpu_time)
                         : table_cell_named(rows, node->row - 1, "cpu_time_s")};
        for (size_t i = 0; i < kept; i++)
            cells[i + 1] = table_cell(rows, node->row - 1, i);
        cells[kept + 1] = integer_value(row.depth);
        table_add_row(tree, cells);
    }
    return tree;
}

static Table *query_processes(const Profile *profile, const struct view_request *request,
                              struct query *query, GError **error)
{
    if (request->selection.tid >= 0) {
        g_set_error(error, ANALYSIS_ERROR, 0, "--tid selects no process; try --view threads");
        return NULL;
    }
    query->whole = profile_source(profile, request->selection.source)->total;
    selection_restrict(&request->selection, query);
    g_autoptr(Table) all = table_of_processes(profile, &request->selection);
    return query_run(query, all, error);
}

Table *view_processes(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {SHARE("weight", "share"), PLAIN("cpu_time_s"), PLAIN("wait_time_s"),
                    PLAIN("inactive_time_s"), PLAIN("samples"), PLAIN("pid"), PLAIN("parent_pid"),
                    PLAIN("start_s"), PLAIN("end_s"), PLAIN("exit_status"),
                    RENAMED("ranked_name", "process"), PLAIN("executable"), PLAIN("command_line"),
                    PLAIN("index")},
    };
    g_autoptr(Table) rows = query_processes(profile, request, &query, error);
    return rows ? in_tree_order(profile, rows, request->limit) : NULL;
}

Table *view_programs(const Profile *profile, const struct view_request *request, GError **error)
{
    struct query query = {
        .columns = {SUM_SHARE("weight", "share"),
                    SUM("cpu_time_s", NULL),
                    SUM("wait_time_s", NULL),
                    SUM("inactive_time_s", NULL),
                    SUM("samples", NULL),
                    SUM("count", "processes"),
                    {"cpu_time_s", "longest_cpu_time_s", AGGREGATE_MAX},
                    RENAMED("ranked_name", "program")},
        .sort = {"share", "program"},
        .limit = request->limit,
    };
    return query_processes(profile, request, &query, error);
}
