#include "profiler/analysis/views/tree_order.h"

#include <stdbool.h>

struct links {
    uint32_t first_child, next_sibling;
};

static int lightest_first(const void *left, const void *right, void *context)
{
    const struct tree_shape *shape = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    double difference = shape->weight(shape->tree, a) - shape->weight(shape->tree, b);
    if (difference != 0)
        return (difference > 0) - (difference < 0);
    return shape->name ? strcmp(shape->name(shape->tree, b), shape->name(shape->tree, a))
                       : (a < b) - (a > b);
}

static struct links *link_nodes(struct tree_shape *shape)
{
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = 1; node < shape->count; node++)
        if (shape->parent(shape->tree, node) != TREE_HIDDEN)
            g_array_append_val(shown, node);
    g_array_sort_with_data(shown, lightest_first, shape);

    struct links *links = g_new0(struct links, shape->count);
    for (guint i = 0; i < shown->len; i++) {
        uint32_t node = g_array_index(shown, uint32_t, i);
        struct links *parent = &links[shape->parent(shape->tree, node)];
        links[node].next_sibling = parent->first_child;
        parent->first_child = node;
    }
    return links;
}

GArray *tree_order(struct tree_shape shape)
{
    g_autofree struct links *links = link_nodes(&shape);
    GArray *rows = g_array_new(false, false, sizeof(struct tree_row));
    for (struct tree_row row = {links[0].first_child}; row.node;) {
        g_array_append_val(rows, row);
        uint32_t next = links[row.node].first_child;
        for (row.depth++; !next && row.node; row.depth--) {
            next = links[row.node].next_sibling;
            row.node = shape.parent(shape.tree, row.node);
        }
        row.node = next;
    }
    return rows;
}
