/*
 * Stacks as a tree of functions, which may come from several profiles.
 *
 * A node is a function under a path of callers. A leaf is a node together with the source line at
 * which a stack ends. Index 0 of the nodes is the root above all stacks, and of the rest means
 * none.
 */
#pragma once

#include "base/pair_map.h"
#include "profiler/analysis/model/profile.h"

struct tree_function {
    const char *name, *module; /* the latter NULL for a marker */
    enum function_kind kind;
    bool in_kernel;
    bool in_script; /* of a runtime, whether it was interpreted or compiled on the way */
    uint32_t place; /* its first line that was seen, in the order of the file */
};

struct tree_place {
    const char *file;
    uint32_t line;
};

struct tree_node {
    uint32_t parent; /* always an earlier one */
    uint32_t function;
    bool is_inlined;
};

struct tree_leaf {
    uint32_t node, place;
};

typedef struct frame_tree {
    bool across_builds; /* nameless code then goes by its module alone */
    bool lumps_kernel;
    GStringChunk *text;
    GArray *functions, *places, *nodes, *leaves;
    struct pair_map function_ids, place_ids, node_ids, leaf_ids;

    /* What is known of the profile at hand, by its own indexes. */
    const Profile *profile;
    uint32_t *function_of, *place_of_frame, *node_of_stack, *leaf_of_stack;
} FrameTree;

FrameTree frame_tree_new(void);
void frame_tree_clear(FrameTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FrameTree, frame_tree_clear)

/* The next three take indexes of this profile. */
void frame_tree_use(FrameTree *tree, const Profile *profile);
uint32_t frame_tree_function(FrameTree *tree, uint32_t function);
uint32_t frame_tree_place(FrameTree *tree, uint32_t frame);
uint32_t frame_tree_leaf(FrameTree *tree, uint32_t stack);

/*
 * Keeps the `most` heaviest nodes. The stacks below them keep only their innermost function, under
 * a marker. Returns each leaf's new index, and the weight that was moved in `shortened`.
 */
uint32_t *frame_tree_prune(FrameTree *tree, const double *leaf_weights, size_t most,
                           double *shortened);

#define TREE_AT(tree, array, type, index) (&g_array_index((tree)->array, struct type, index))
