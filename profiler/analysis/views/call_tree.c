#include "profiler/analysis/views/call_tree.h"

#include "base/pair_map.h"
#include "profiler/analysis/views/tree_order.h"

struct call {
    uint32_t caller, function;
    bool inlined;
    double self, total;
};

/* Call 0 is the root above all stacks, and has no row. */
struct tree {
    const Profile *profile;
    GArray *calls;
    GArray *rows;
};

static struct call *call_at(const struct tree *tree, uint32_t index)
{
    return &g_array_index(tree->calls, struct call, index);
}

static uint32_t descend(struct tree *tree, struct pair_map *known, uint32_t caller,
                        const struct location *location, const char *root)
{
    for (uint32_t level = location->depth; level-- > 0;) {
        uint32_t function = profile_frame(tree->profile, location->first_frame + level)->function;
        if (caller == 0 && root &&
            !g_str_equal(profile_function(tree->profile, function)->name, root))
            continue;

        bool inlined = level + 1 < location->depth;
        uint32_t *callee = pair_map_slot(known, (uint64_t)caller << 1 | inlined, function);
        if (!*callee)
            *callee = PROFILE_ADD(tree->calls, (struct call){caller, function, inlined});
        caller = *callee;
    }
    return caller;
}

/* A stack node always comes after its caller, so single passes up and down suffice. */
static void grow(struct tree *tree, const Table *stacks, const char *root)
{
    const Profile *profile = tree->profile;
    g_autofree bool *used = g_new0(bool, profile->code.stacks->len);
    g_autofree uint32_t *call_of = g_new0(uint32_t, profile->code.stacks->len);
    struct pair_map known = {0};

    for (size_t row = 0; row < stacks->row_count; row++)
        used[table_cell(stacks, row, 0).integer] = true;
    for (guint node = profile->code.stacks->len; node-- > 1;)
        used[profile_stack(profile, node)->caller] |= used[node];
    for (guint index = 1; index < profile->code.stacks->len; index++) {
        const struct stack_node *node = profile_stack(profile, index);
        if (used[index])
            call_of[index] = descend(tree, &known, call_of[node->caller],
                                     profile_location(profile, node->location), root);
    }
    pair_map_clear(&known);

    for (size_t row = 0; row < stacks->row_count; row++) {
        struct call *call = call_at(tree, call_of[table_cell(stacks, row, 0).integer]);
        call->total = call->self += table_value_number(table_cell(stacks, row, 1));
    }
    for (guint index = tree->calls->len; index-- > 1;)
        call_at(tree, call_at(tree, index)->caller)->total += call_at(tree, index)->total;
}

static uint32_t caller_of(const void *tree, uint32_t call)
{
    return call_at(tree, call)->caller;
}

static double total_of(const void *tree, uint32_t call)
{
    return call_at(tree, call)->total;
}

static const struct call *call_in(const struct tree *tree, size_t row)
{
    return call_at(tree, tree_row_at(tree->rows, row).node);
}

static struct value name_of(const struct tree *tree, const struct call *call)
{
    return text_value(profile_function(tree->profile, call->function)->name);
}

static struct value module_of(const struct tree *tree, const struct call *call)
{
    const struct function *function = profile_function(tree->profile, call->function);
    return function->kind == FUNCTION_MARKER
               ? NULL_VALUE
               : text_value(profile_module(tree->profile, function->module)->name);
}

static struct value get_function(const void *tree, size_t row)
{
    return name_of(tree, call_in(tree, row));
}

static struct value get_module(const void *tree, size_t row)
{
    return module_of(tree, call_in(tree, row));
}

static struct value get_depth(const void *tree, size_t row)
{
    return integer_value(tree_row_at(((const struct tree *)tree)->rows, row).depth);
}

static struct value get_inlined(const void *tree, size_t row)
{
    return integer_value(call_in(tree, row)->inlined);
}

static struct value get_self(const void *tree, size_t row)
{
    return real_value(call_in(tree, row)->self);
}

static struct value get_total(const void *tree, size_t row)
{
    return real_value(call_in(tree, row)->total);
}

static void tree_free(void *data)
{
    struct tree *tree = data;
    g_array_unref(tree->calls);
    g_array_unref(tree->rows);
    g_free(tree);
}

Table *call_tree_table(const Profile *profile, const Table *stacks, const char *root)
{
    static const struct column columns[] = {
        {"function", UNIT_TEXT, get_function},
        {"module", UNIT_TEXT, get_module},
        {"depth", UNIT_ID, get_depth},
        {"inlined", UNIT_FLAG, get_inlined},
        {"self", UNIT_SECONDS, get_self},
        {"total", UNIT_SECONDS, get_total},
        {0},
    };
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){profile, g_array_new(false, true, sizeof(struct call))};
    g_array_set_size(tree->calls, 1);

    grow(tree, stacks, root);
    tree->rows = tree_order((struct tree_shape){tree, tree->calls->len, caller_of, total_of});
    return table_new_computed(columns, tree->rows->len, tree, tree_free);
}
