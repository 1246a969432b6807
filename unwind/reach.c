#include "unwind/reach.h"

#include "base/pair_map.h"

enum {
    MOST_STEPS = 8192
};

struct stretch {
    uint64_t start, end;
};

struct reaches {
    Code *code;
    GHashTable *by_entry;
};

static void reach_free(void *data)
{
    struct reach *reach = data;
    g_array_unref(reach->stretches);
    g_array_unref(reach->calls);
    g_free(reach);
}

Reaches *reaches_new(Code *code)
{
    Reaches *reaches = g_new(Reaches, 1);
    *reaches = (Reaches){code, g_hash_table_new_full(NULL, NULL, NULL, reach_free)};
    return reaches;
}

void reaches_free(Reaches *reaches)
{
    g_hash_table_unref(reaches->by_entry);
    g_free(reaches);
}

/* Returns the end of the stretch from `address` on. */
static uint64_t run_on(Code *code, uint64_t address, struct pair_map *seen, GArray *pending,
                       struct reach *reach)
{
    while (seen->count < MOST_STEPS && (*pair_map_slot(seen, address, 0))++ == 0) {
        struct instruction instruction = code_instruction(code, address);
        enum flow flow = instruction.flow;
        address += instruction.size;
        if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
            g_array_append_val(pending, instruction.target);
        if (flow == FLOW_CALL && instruction.target)
            g_array_append_vals(reach->calls, &(struct reach_call){address, instruction.target}, 1);
        reach->is_open |= flow == FLOW_TAIL_CALL || flow == FLOW_COMPUTED_JUMP;
        if (flow != FLOW_ON && flow != FLOW_BRANCH && flow != FLOW_CALL)
            break;
    }
    return address;
}

static struct reach *explore(Code *code, uint64_t entry)
{
    struct reach *reach = g_new(struct reach, 1);
    *reach = (struct reach){g_array_new(false, false, sizeof(struct stretch)),
                            g_array_new(false, false, sizeof(struct reach_call))};
    struct pair_map seen = {0};
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(pending, entry);
    for (guint i = 0; i < pending->len; i++) {
        uint64_t start = g_array_index(pending, uint64_t, i);
        struct stretch stretch = {start, run_on(code, start, &seen, pending, reach)};
        if (stretch.end > start)
            g_array_append_val(reach->stretches, stretch);
    }
    reach->is_open |= seen.count >= MOST_STEPS;
    pair_map_clear(&seen);
    return reach;
}

const struct reach *reaches_from(Reaches *reaches, uint64_t entry)
{
    struct reach *reach = g_hash_table_lookup(reaches->by_entry, GSIZE_TO_POINTER(entry));
    if (!reach) {
        reach = explore(reaches->code, entry);
        g_hash_table_insert(reaches->by_entry, GSIZE_TO_POINTER(entry), reach);
    }
    return reach;
}

bool reach_covers(const struct reach *reach, uint64_t address)
{
    for (guint i = 0; i < reach->stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(reach->stretches, struct stretch, i);
        if (address >= stretch->start && address < stretch->end)
            return true;
    }
    return false;
}
