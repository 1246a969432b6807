/* The rows of a tree: each node before its children, and the heaviest of those first. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define TREE_HIDDEN UINT32_MAX /* as a parent: the node has no row, nor have those below it */

/* Nodes are numbered, and node 0 stands above all. */
struct tree_shape {
    const void *tree;
    uint32_t count;
    uint32_t (*parent)(const void *tree, uint32_t node);
    double (*weight)(const void *tree, uint32_t node);
    const char *(*name)(const void *tree, uint32_t node); /* settles ties. If NULL, numbers do */
};

struct tree_row {
    uint32_t node, depth; /* the children of node 0, which has no row, are at depth 0 */
};

/* Of struct tree_row. */
GArray *tree_order(struct tree_shape shape);

static inline struct tree_row tree_row_at(const GArray *rows, size_t index)
{
    return g_array_index(rows, struct tree_row, index);
}
