#include "profiler/analysis/views/stack_sums.h"

#include "base/bisect.h"
#include "base/globs.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/model/idling.h"
#include "profiler/analysis/tables/stack_cells.h"

StackSums stack_sums_new(const Profile *profile)
{
    return (StackSums){profile, g_array_new(false, false, sizeof(struct stack_sum)),
                       .alike = g_new0(uint32_t, profile->code.stacks->len)};
}

void stack_sums_clear(StackSums *sums)
{
    g_array_unref(sums->sums);
    g_free(sums->alike);
    pair_map_clear(&sums->places);
    pair_map_clear(&sums->paths);
    pair_map_clear(&sums->frames);
}

static uint32_t number_of(struct pair_map *map, uint64_t wide, uint32_t narrow)
{
    uint32_t *number = pair_map_slot(map, wide, narrow);
    if (!*number)
        *number = (uint32_t)map->count;
    return *number;
}

/* A compiler that unrolls a loop makes several calls of one line. */
static uint32_t number_of_path(StackSums *sums, uint32_t stack)
{
    if (sums->alike[stack])
        return sums->alike[stack];
    uint32_t path = 0;
    for (struct frame_walk walk = frame_walk_start(sums->profile, stack); frame_walk_next(&walk);)
        path = number_of(&sums->paths, path,
                         number_of(&sums->frames, walk.frame->function, walk.frame->line));
    return sums->alike[stack] = path;
}

struct stack_sum *stack_sums_add(StackSums *sums, uint32_t group, uint32_t stack, uint32_t index,
                                 double weight)
{
    stack = profile_user_stack(sums->profile, stack);
    uint32_t *place = pair_map_slot(&sums->places, number_of_path(sums, stack), group);
    if (!*place)
        *place = PROFILE_ADD(sums->sums, (struct stack_sum){stack, group, index}) + 1;
    struct stack_sum *sum = &g_array_index(sums->sums, struct stack_sum, *place - 1);
    sum->count++;
    sum->weight += weight;
    sum->longest = MAX(sum->longest, weight);
    return sum;
}

void stack_sums_add_wait(StackSums *sums, uint32_t group, uint32_t stack, uint32_t stint,
                         double seconds)
{
    const struct stint *wait = profile_stint(sums->profile, stint);
    struct stack_sum *sum = stack_sums_add(sums, group, stack, stint, seconds);
    sum->unfinished += wait->unfinished;
    sum->stuck += idling_is_stuck(sums->profile, wait);
    sum->estimated += wait->evidence == EVIDENCE_ESTIMATED ? seconds : 0;
    sum->sampled |= wait->evidence == EVIDENCE_SAMPLED || wait->evidence == EVIDENCE_ESTIMATED;
}

int stack_sum_heaviest_first(const void *left, const void *right)
{
    const struct stack_sum *a = left;
    const struct stack_sum *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static int by_group_and_weight(const void *left, const void *right)
{
    uint32_t a = ((const struct stack_sum *)left)->group;
    uint32_t b = ((const struct stack_sum *)right)->group;
    return a == b ? stack_sum_heaviest_first(left, right) : (a > b) - (a < b);
}

void stack_sums_sort(StackSums *sums)
{
    g_array_sort(sums->sums, by_group_and_weight);
}

Table *stack_sums_table(const StackSums *sums, uint32_t group, bool in_seconds)
{
    static const struct column columns[] = {{"wait_s", UNIT_SECONDS}, {"share", UNIT_SHARE},
                                            {"count", UNIT_COUNT},    {"stack", UNIT_TEXT},
                                            {"frames", UNIT_TABLE},   {0}};
    size_t first = BISECT(i, sums->sums->len, stack_sums_at(sums, i)->group < group);
    size_t past = first;
    double total = 0;
    for (; past < sums->sums->len && stack_sums_at(sums, past)->group == group; past++)
        total += stack_sums_at(sums, past)->weight;

    Table *table = table_new_stored(columns + !in_seconds);
    for (size_t i = first; i < past; i++) {
        const struct stack_sum *sum = stack_sums_at(sums, i);
        const struct value cells[] = {real_value(sum->weight), share_value(sum->weight, total),
                                      integer_value(sum->count),
                                      stack_cells_text(table, sums->profile, sum->stack),
                                      stack_cells_frames(table, sums->profile, sum->stack)};
        table_add_row(table, cells + !in_seconds);
    }
    return table;
}

static bool is_system_code(const struct frame_walk *walk)
{
    static const char *const libraries[] = {
        "libc.so*", "libc-*", "libpthread*", "libstdc++*", "libc++*",        "libgomp*",
        "libomp*",  "ld-*",   "libjvm.so",   "ntdll.dll",  "[Kk]ernel*.dll", NULL};
    static const char *const files[] = {
        "/usr/include/*", "/usr/lib/*", "/rustc/*", "*/lib/python3*/*",
        "<frozen *",      "node:*",     NULL};
    static const char *const packages[] = {"java.*", "jdk.*", "sun.*", NULL};
    const char *file = walk->frame->file;
    if (walk->kind == FRAME_INTERPRETED && (!file || globs_match(walk->function->name, packages)))
        return true;
    return walk->kind == FRAME_KERNEL || globs_match(walk->module->name, libraries) ||
           (file && globs_match(file, files));
}

struct call_site stack_sums_call_site(const Profile *profile, uint32_t stack)
{
    const char *call = NULL;
    bool is_gil = false; /* which any call may have to wait for */
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);) {
        if (!is_system_code(&walk))
            return (struct call_site){call, walk.frame, walk.function->name};
        is_gil |= call && g_str_equal(call, "GIL");
        call = is_gil ? call : walk.function->name;
    }
    const struct frame *leaf = profile_leaf(profile, stack);
    return (struct call_site){NULL, leaf, profile_function(profile, leaf->function)->name};
}
