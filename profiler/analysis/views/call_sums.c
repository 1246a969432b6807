#include "profiler/analysis/views/call_sums.h"

struct sum {
    size_t last_row; /* + 1: the stack that was last added */
    double self, total;
    int64_t samples;
};

struct summing {
    const Profile *profile;
    GArray *sums;
    size_t row;
    double weight; /* of the stack in that row */
};

static struct sum *sum_at(const struct summing *summing, size_t index)
{
    return &g_array_index(summing->sums, struct sum, index);
}

static void add_once(const struct summing *summing, struct sum *sum)
{
    sum->total += sum->last_row == summing->row + 1 ? 0 : summing->weight;
    sum->last_row = summing->row + 1;
}

static void add_totals(struct summing *summing, const Table *stacks)
{
    const Profile *profile = summing->profile;
    for (summing->row = 0; summing->row < stacks->row_count; summing->row++) {
        uint32_t stack = (uint32_t)table_cell(stacks, summing->row, 0).integer;
        summing->weight = table_value_number(table_cell(stacks, summing->row, 1));
        for (; stack; stack = profile_stack(profile, stack)->caller) {
            const struct location *location =
                profile_location(profile, profile_stack(profile, stack)->location);
            for (uint32_t level = 0; level < location->depth; level++)
                add_once(summing,
                         sum_at(summing,
                                profile_frame(profile, location->first_frame + level)->function));
        }
    }
}

static Table *table_of_sums(const struct summing *summing)
{
    static const struct column columns[] = {{"function", UNIT_TEXT}, {"module", UNIT_TEXT},
                                            {"self", UNIT_SECONDS},  {"total", UNIT_SECONDS},
                                            {"samples", UNIT_COUNT}, {0}};
    Table *table = table_new_stored(columns);
    for (guint i = 0; i < summing->sums->len; i++) {
        const struct sum *sum = sum_at(summing, i);
        const struct function *function = profile_function(summing->profile, i);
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

Table *call_sums_by_function(const Profile *profile, const Table *stacks)
{
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(struct sum));
    struct summing summing = {profile, g_array_set_size(sums, profile->code.functions->len)};
    add_totals(&summing, stacks);
    for (size_t row = 0; row < stacks->row_count; row++) {
        uint32_t stack = (uint32_t)table_cell(stacks, row, 0).integer;
        struct sum *leaf = sum_at(&summing, profile_leaf(profile, stack)->function);
        leaf->self += stack ? table_value_number(table_cell(stacks, row, 1)) : 0;
        leaf->samples += stack ? table_cell(stacks, row, 2).integer : 0;
    }
    return table_of_sums(&summing);
}
