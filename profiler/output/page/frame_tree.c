#include "profiler/output/page/frame_tree.h"

static GArray *array_with_none(size_t item_size)
{
    return g_array_set_size(g_array_new(false, true, (guint)item_size), 1);
}

FrameTree frame_tree_new(void)
{
    return (FrameTree){.text = g_string_chunk_new(65536),
                       array_with_none(sizeof(struct tree_function)),
                       array_with_none(sizeof(struct tree_place)),
                       array_with_none(sizeof(struct tree_node)),
                       array_with_none(sizeof(struct tree_leaf))};
}

static void forget_profile(FrameTree *tree)
{
    g_clear_pointer(&tree->function_of, g_free);
    g_clear_pointer(&tree->place_of_frame, g_free);
    g_clear_pointer(&tree->node_of_stack, g_free);
    g_clear_pointer(&tree->leaf_of_stack, g_free);
}

void frame_tree_clear(FrameTree *tree)
{
    GArray *arrays[] = {tree->functions, tree->places, tree->nodes, tree->leaves};
    struct pair_map *maps[] = {&tree->function_ids, &tree->place_ids, &tree->node_ids,
                               &tree->leaf_ids};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        g_array_unref(arrays[i]);
        pair_map_clear(maps[i]);
    }
    g_string_chunk_free(tree->text);
    forget_profile(tree);
}

void frame_tree_use(FrameTree *tree, const Profile *profile)
{
    forget_profile(tree);
    tree->profile = profile;
    tree->function_of = g_new0(uint32_t, profile->code.functions->len);
    tree->place_of_frame = g_new0(uint32_t, profile->code.frames->len);
    tree->node_of_stack = g_new0(uint32_t, profile->code.stacks->len);
    tree->leaf_of_stack = g_new0(uint32_t, profile->code.stacks->len);
}

static uint32_t function_like(FrameTree *tree, struct tree_function function)
{
    function.name = g_string_chunk_insert_const(tree->text, function.name);
    function.module =
        function.module ? g_string_chunk_insert_const(tree->text, function.module) : NULL;
    uint32_t *id =
        pair_map_slot(&tree->function_ids, (uintptr_t)function.name,
                      function.module && !tree->across_builds ? g_str_hash(function.module) : 0);
    if (!*id)
        *id = PROFILE_ADD(tree->functions, function);
    return *id;
}

uint32_t frame_tree_function(FrameTree *tree, uint32_t function)
{
    if (tree->function_of[function])
        return tree->function_of[function];
    const struct function *found = profile_function(tree->profile, function);
    const struct profile_module *module = profile_module(tree->profile, found->module);
    struct tree_function wanted = {
        found->name, found->kind == FUNCTION_MARKER ? NULL : module->name, found->kind,
        module->kind == FRAME_KERNEL,
        module->kind == FRAME_INTERPRETED || module->kind == FRAME_GENERATED};
    g_autofree char *lump = tree->across_builds && found->kind == FUNCTION_UNNAMED
                                ? g_strdup_printf("[unnamed in %s]", module->name)
                                : NULL;
    wanted.name = lump ? lump : wanted.name;
    if (tree->lumps_kernel &&
        (module->kind == FRAME_KERNEL || g_str_has_prefix(found->name, "[kernel:")))
        wanted = (struct tree_function){"[kernel]", NULL, FUNCTION_UNNAMED, true};
    return tree->function_of[function] = function_like(tree, wanted);
}

uint32_t frame_tree_place(FrameTree *tree, uint32_t frame)
{
    const struct frame *found = profile_frame(tree->profile, frame);
    if (!found->file || tree->place_of_frame[frame])
        return tree->place_of_frame[frame];
    struct tree_place place = {g_string_chunk_insert_const(tree->text, found->file), found->line};
    uint32_t *id = pair_map_slot(&tree->place_ids, (uintptr_t)place.file, place.line);
    if (!*id)
        *id = PROFILE_ADD(tree->places, place);
    uint32_t function = frame_tree_function(tree, found->function);
    uint32_t *first = &TREE_AT(tree, functions, tree_function, function)->place;
    const struct tree_place *known = TREE_AT(tree, places, tree_place, *first);
    if (!*first || (known->file == place.file && place.line && place.line < known->line))
        *first = *id;
    return tree->place_of_frame[frame] = *id;
}

static uint32_t node_under(FrameTree *tree, struct tree_node node)
{
    uint32_t *id =
        pair_map_slot(&tree->node_ids, (uint64_t)node.parent << 1 | node.is_inlined, node.function);
    if (!*id)
        *id = PROFILE_ADD(tree->nodes, node);
    return *id;
}

static uint32_t leaf_at(FrameTree *tree, struct tree_leaf leaf)
{
    uint32_t *id = pair_map_slot(&tree->leaf_ids, leaf.node, leaf.place);
    if (!*id)
        *id = PROFILE_ADD(tree->leaves, leaf);
    return *id;
}

static uint32_t node_of(FrameTree *tree, uint32_t stack)
{
    if (!stack || tree->node_of_stack[stack])
        return tree->node_of_stack[stack];
    g_autoptr(GArray) unknown = g_array_new(false, false, sizeof(uint32_t));
    for (; stack && !tree->node_of_stack[stack];
         stack = profile_stack(tree->profile, stack)->caller)
        g_array_append_val(unknown, stack);
    uint32_t node = tree->node_of_stack[stack];
    for (guint i = unknown->len; i-- > 0;) {
        stack = g_array_index(unknown, uint32_t, i);
        const struct location *location =
            profile_location(tree->profile, profile_stack(tree->profile, stack)->location);
        for (uint32_t level = location->depth; level-- > 0;) {
            uint32_t function = frame_tree_function(
                tree, profile_frame(tree->profile, location->first_frame + level)->function);
            bool is_lump =
                tree->across_builds &&
                TREE_AT(tree, functions, tree_function, function)->kind == FUNCTION_UNNAMED;
            frame_tree_place(tree, location->first_frame + level);
            if (!is_lump || TREE_AT(tree, nodes, tree_node, node)->function != function)
                node = node_under(
                    tree, (struct tree_node){node, function,
                                             !tree->across_builds && level + 1 < location->depth});
        }
        tree->node_of_stack[stack] = node;
    }
    return node;
}

uint32_t frame_tree_leaf(FrameTree *tree, uint32_t stack)
{
    if (!tree->leaf_of_stack[stack]) {
        uint32_t frame =
            profile_location(tree->profile, profile_stack(tree->profile, stack)->location)
                ->first_frame;
        uint32_t node = node_of(tree, stack);
        tree->leaf_of_stack[stack] =
            leaf_at(tree, (struct tree_leaf){node, frame_tree_place(tree, frame)});
    }
    return tree->leaf_of_stack[stack];
}

static int heaviest_first(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a < b) - (a > b);
}

static double *weigh_nodes(const FrameTree *tree, const double *leaf_weights)
{
    double *weights = g_new0(double, tree->nodes->len);
    for (guint i = 0; i < tree->leaves->len; i++)
        weights[TREE_AT(tree, leaves, tree_leaf, i)->node] += leaf_weights[i];
    for (guint i = tree->nodes->len; i-- > 1;)
        weights[TREE_AT(tree, nodes, tree_node, i)->parent] += weights[i];
    return weights;
}

uint32_t *frame_tree_prune(FrameTree *tree, const double *leaf_weights, size_t most,
                           double *shortened)
{
    g_autofree double *weights = weigh_nodes(tree, leaf_weights);
    g_autofree double *sorted = g_memdup2(weights, tree->nodes->len * sizeof(double));
    qsort(sorted, tree->nodes->len, sizeof(double), heaviest_first);
    double too_light = most < tree->nodes->len ? sorted[most] : -1;

    g_autoptr(GArray) nodes = tree->nodes;
    g_autoptr(GArray) leaves = tree->leaves;
    tree->nodes = array_with_none(sizeof(struct tree_node));
    tree->leaves = array_with_none(sizeof(struct tree_leaf));
    pair_map_clear(&tree->node_ids);
    pair_map_clear(&tree->leaf_ids);
    tree->node_ids = tree->leaf_ids = (struct pair_map){0};
    forget_profile(tree);

    g_autofree uint32_t *kept = g_new0(uint32_t, nodes->len); /* itself, or its nearest ancestor */
    for (guint i = 1; i < nodes->len; i++) {
        struct tree_node node = g_array_index(nodes, struct tree_node, i);
        node.parent = kept[node.parent];
        kept[i] = weights[i] > too_light ? node_under(tree, node) : node.parent;
    }
    uint32_t marker =
        function_like(tree, (struct tree_function){"[rare callers]", NULL, FUNCTION_MARKER});
    uint32_t *new_leaves = g_new0(uint32_t, leaves->len);
    *shortened = 0;
    for (guint i = 1; i < leaves->len; i++) {
        struct tree_leaf leaf = g_array_index(leaves, struct tree_leaf, i);
        struct tree_node node = g_array_index(nodes, struct tree_node, leaf.node);
        bool lost_callers = node.parent && weights[node.parent] <= too_light;
        node.parent = lost_callers ? node_under(tree, (struct tree_node){kept[node.parent], marker})
                                   : kept[node.parent];
        new_leaves[i] = leaf_at(tree, (struct tree_leaf){node_under(tree, node), leaf.place});
        *shortened += lost_callers ? leaf_weights[i] : 0;
    }
    return new_leaves;
}
