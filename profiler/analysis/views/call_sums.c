#include "profiler/analysis/views/call_sums.h"

#include "base/pair_map.h"

#define ROOT UINT32_MAX /* as a caller */

struct sum {
    uint32_t function;
    size_t last_row; /* + 1: the stack that was last added */
    double self, total;
    int64_t samples;
};

struct summing {
    const Profile *profile;
    GArray *sums;
    size_t row;
    double weight;         /* of the stack in that row */
    bool *is_wanted;       /* by function, as a callee */
    struct pair_map calls; /* + 1, by caller and callee */
};

typedef void call_visitor(struct summing *summing, uint32_t caller, uint32_t callee);

static struct sum *sum_at(const struct summing *summing, size_t index)
{
    return &g_array_index(summing->sums, struct sum, index);
}

static void add_once(const struct summing *summing, struct sum *sum)
{
    sum->total += sum->last_row == summing->row + 1 ? 0 : summing->weight;
    sum->last_row = summing->row + 1;
}

/* Inlined, so that each use has its visitor in the loop. */
static inline void visit_calls(struct summing *summing, const Table *stacks, call_visitor *visit)
{
    const Profile *profile = summing->profile;
    for (summing->row = 0; summing->row < stacks->row_count; summing->row++) {
        uint32_t stack = (uint32_t)table_cell(stacks, summing->row, 0).integer;
        summing->weight = table_value_number(table_cell(stacks, summing->row, 1));
        uint32_t callee = ROOT;
        for (; stack; stack = profile_stack(profile, stack)->caller) {
            const struct location *location =
                profile_location(profile, profile_stack(profile, stack)->location);
            for (uint32_t level = 0; level < location->depth; level++) {
                uint32_t function = profile_frame(profile, location->first_frame + level)->function;
                if (callee != ROOT)
                    visit(summing, function, callee);
                callee = function;
            }
        }
        if (callee != ROOT)
            visit(summing, ROOT, callee);
    }
}

static Table *table_of_sums(const struct summing *summing)
{
    static const struct column columns[] = {{"function", UNIT_TEXT}, {"module", UNIT_TEXT},
                                            {"self", UNIT_SECONDS},  {"total", UNIT_SECONDS},
                                            {"samples", UNIT_COUNT}, {0}};
    static const struct function root = {"[root]", .kind = FUNCTION_MARKER};
    Table *table = table_new_stored(columns);
    for (guint i = 0; i < summing->sums->len; i++) {
        const struct sum *sum = sum_at(summing, i);
        const struct function *function =
            sum->function == ROOT ? &root : profile_function(summing->profile, sum->function);
        const struct value cells[] = {
            text_value(function->name),
            function->kind == FUNCTION_MARKER
                ? NULL_VALUE
                : text_value(profile_module(summing->profile, function->module)->name),
            real_value(sum->self), real_value(sum->total), integer_value(sum->samples)};
        if (sum->last_row)
            table_add_row(table, cells);
    }
    return table;
}

static void add_to_callee(struct summing *summing, uint32_t caller, uint32_t callee)
{
    sum_at(summing, callee)->function = callee;
    add_once(summing, sum_at(summing, callee));
}

Table *call_sums_by_function(const Profile *profile, const Table *stacks)
{
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(struct sum));
    struct summing summing = {profile, g_array_set_size(sums, profile->code.functions->len)};
    visit_calls(&summing, stacks, add_to_callee);
    for (size_t row = 0; row < stacks->row_count; row++) {
        uint32_t stack = (uint32_t)table_cell(stacks, row, 0).integer;
        struct sum *leaf = sum_at(&summing, profile_leaf(profile, stack)->function);
        leaf->self += stack ? table_value_number(table_cell(stacks, row, 1)) : 0;
        leaf->samples += stack ? table_cell(stacks, row, 2).integer : 0;
    }
    return table_of_sums(&summing);
}

static void add_to_call(struct summing *summing, uint32_t caller, uint32_t callee)
{
    if (!summing->is_wanted[callee])
        return;
    uint32_t *number = pair_map_slot(&summing->calls, caller, callee);
    if (!*number)
        *number = PROFILE_ADD(summing->sums, (struct sum){caller}) + 1;
    add_once(summing, sum_at(summing, *number - 1));
}

Table *call_sums_by_caller(const Profile *profile, const Table *stacks, const char *callee)
{
    g_autoptr(GArray) sums = g_array_new(false, false, sizeof(struct sum));
    g_autofree bool *is_wanted = g_new(bool, profile->code.functions->len);
    for (guint i = 0; i < profile->code.functions->len; i++)
        is_wanted[i] = !callee || g_str_equal(profile_function(profile, i)->name, callee);
    struct summing summing = {profile, sums, .is_wanted = is_wanted};
    visit_calls(&summing, stacks, add_to_call);
    pair_map_clear(&summing.calls);
    return table_of_sums(&summing);
}
