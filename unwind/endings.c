#include "unwind/endings.h"

enum {
    MOST_STEPS = 8192,
    MOST_DEPTH = 8,
};

struct start {
    uint64_t address;
    bool is_behind_call;
    uint64_t callee;
};

/* Paths are taken in the order of their doubt: first those that surely run, then the others. */
struct exploration {
    struct pair_map seen;
    GArray *sure, *doubtful;
    bool has_open_end;
};

/* True at a return. */
static bool run_on(Code *code, uint64_t address, struct exploration *exploration, GArray *pending)
{
    while (exploration->seen.count < MOST_STEPS &&
           (*pair_map_slot(&exploration->seen, address, 0))++ == 0) {
        struct instruction instruction = code_instruction(code, address);
        enum flow flow = instruction.flow;
        address += instruction.size;
        if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
            g_array_append_vals(pending, &(struct start){instruction.target}, 1);
        if (flow == FLOW_CALL)
            g_array_append_vals(pending, &(struct start){address, true, instruction.target}, 1);
        exploration->has_open_end |= flow == FLOW_TAIL_CALL || flow == FLOW_COMPUTED_JUMP;
        if (flow != FLOW_ON && flow != FLOW_BRANCH)
            return flow == FLOW_RETURN;
    }
    return false;
}

static enum ending ending_within(Code *code, uint64_t entry, unsigned depth);

static bool finds_return(Code *code, struct exploration *exploration, GArray *pending,
                         unsigned depth)
{
    for (guint i = 0; i < pending->len; i++) {
        struct start start = g_array_index(pending, struct start, i);
        enum ending callee =
            start.is_behind_call ? ending_within(code, start.callee, depth + 1) : ENDING_RETURNS;
        if (callee == ENDING_UNKNOWN && pending == exploration->sure)
            g_array_append_vals(exploration->doubtful, &(struct start){start.address}, 1);
        else if (callee != ENDING_NEVER && run_on(code, start.address, exploration, pending))
            return true;
    }
    return false;
}

static enum ending explore(Code *code, uint64_t entry, unsigned depth)
{
    g_autoptr(GArray) sure = g_array_new(false, false, sizeof(struct start));
    g_autoptr(GArray) doubtful = g_array_new(false, false, sizeof(struct start));
    struct exploration exploration = {.sure = sure, .doubtful = doubtful};
    g_array_append_vals(sure, &(struct start){entry}, 1);
    enum ending ending = ENDING_NEVER;
    if (finds_return(code, &exploration, sure, depth))
        ending = ENDING_RETURNS;
    else if (exploration.has_open_end || finds_return(code, &exploration, doubtful, depth) ||
             exploration.has_open_end || exploration.seen.count >= MOST_STEPS)
        ending = ENDING_UNKNOWN;
    pair_map_clear(&exploration.seen);
    return ending;
}

static enum ending ending_within(Code *code, uint64_t entry, unsigned depth)
{
    struct pair_map *known = code_endings(code);
    enum ending ending = pair_map_get(known, entry, 0);
    if (ending || !entry || depth > MOST_DEPTH)
        return ending ? ending : ENDING_UNKNOWN;
    *pair_map_slot(known, entry, 0) = ENDING_UNKNOWN; /* should it call itself */
    ending = explore(code, entry, depth);
    *pair_map_slot(known, entry, 0) = ending;
    return ending;
}

enum ending ending_of(Code *code, uint64_t entry)
{
    return ending_within(code, entry, 0);
}
