#include "profiler/analysis/load/from_windows/stack_parts.h"

#include "base/bisect.h"
#include "base/pair_map.h"

/* The frames of a part, kept once however often they recur. */
struct frame_run {
    size_t first, depth;
    bool in_kernel;
};

struct part {
    uint32_t owner;
    uint32_t run;               /* 0 has no frames */
    uint32_t earlier_reference; /* to the same key, + 1, while it awaits its definition */
};

struct stack_parts {
    Profile *profile;
    CodeLoader *code;
    TaskLoader *tasks;
    /* Owners are found by time. Most come in order, and need no entry in a map. */
    GArray *latest_ticks;         /* at each owner, so far */
    struct pair_map out_of_order; /* owner + 1, by time and thread */
    GHashTable *undefined;        /* the latest referring part + 1, by key */
    struct pair_map by_frames;    /* runs */
    struct pair_map joined;       /* stacks, by caller, run and address space */
    GArray *owners, *parts, *runs, *frames;
};

StackParts *stack_parts_new(Profile *profile, CodeLoader *code, TaskLoader *tasks)
{
    StackParts *parts = g_new(StackParts, 1);
    *parts = (StackParts){.profile = profile,
                          .code = code,
                          .tasks = tasks,
                          .latest_ticks = g_array_new(false, false, sizeof(uint64_t)),
                          .undefined = g_hash_table_new(NULL, NULL),
                          .owners = g_array_new(false, false, sizeof(struct stack_owner)),
                          .parts = g_array_new(false, false, sizeof(struct part)),
                          .runs = g_array_new(false, true, sizeof(struct frame_run)),
                          .frames = g_array_new(false, false, sizeof(uint64_t))};
    g_array_set_size(parts->runs, 1);
    return parts;
}

void stack_parts_free(StackParts *parts)
{
    g_array_unref(parts->latest_ticks);
    pair_map_clear(&parts->out_of_order);
    pair_map_clear(&parts->by_frames);
    pair_map_clear(&parts->joined);
    g_array_unref(parts->runs);
    g_hash_table_unref(parts->undefined);
    g_array_unref(parts->owners);
    g_array_unref(parts->parts);
    g_array_unref(parts->frames);
    g_free(parts);
}

/* Every CPU's idle thread is tid 0. */
static uint32_t thread_key(uint32_t tid, uint32_t cpu)
{
    return tid ? tid : ~cpu;
}

static const struct stack_owner *owner_at(const StackParts *parts, size_t index)
{
    return &g_array_index(parts->owners, struct stack_owner, index);
}

static uint32_t key_of(const StackParts *parts, const struct stack_owner *owner)
{
    return thread_key(profile_thread(parts->profile, owner->thread)->tid, owner->cpu);
}

void stack_parts_expect(StackParts *parts, uint64_t ticks, const struct stack_owner *owner)
{
    guint index = PROFILE_ADD(parts->owners, *owner);
    uint64_t latest = index ? g_array_index(parts->latest_ticks, uint64_t, index - 1) : 0;
    if (ticks <= latest)
        *pair_map_slot(&parts->out_of_order, ticks, key_of(parts, owner)) = index + 1;
    g_array_append_vals(parts->latest_ticks, &(uint64_t){MAX(ticks, latest)}, 1);
}

/* Its index + 1, or 0. */
static uint32_t find_owner(const StackParts *parts, uint64_t ticks, uint32_t key)
{
    const uint64_t *latest = (const uint64_t *)parts->latest_ticks->data;
    guint low = (guint)BISECT(i, parts->owners->len, latest[i] < ticks);
    uint32_t late = pair_map_get(&parts->out_of_order, ticks, key);
    bool found = low < parts->owners->len && latest[low] == ticks &&
                 key_of(parts, owner_at(parts, low)) == key;
    return !late && found ? low + 1 : late;
}

static struct part *part_at(const StackParts *parts, size_t index)
{
    return &g_array_index(parts->parts, struct part, index);
}

static const struct frame_run *run_at(const StackParts *parts, uint32_t index)
{
    return &g_array_index(parts->runs, struct frame_run, index);
}

static uint32_t keep_frames(StackParts *parts, const struct etl_stack *stack)
{
    if (stack->depth == 0)
        return 0;
    struct frame_run run = {parts->frames->len, stack->depth};
    g_array_set_size(parts->frames, (guint)(run.first + run.depth));
    uint64_t *frames = &g_array_index(parts->frames, uint64_t, run.first);
    etl_stack_frames(stack, frames);
    run.in_kernel = frames[0] >= (stack->frame_size == 8 ? KERNEL_BASE : 0x80000000);

    uint32_t *known = pair_map_slot_of_words(&parts->by_frames, frames, run.depth);
    if (*known)
        g_array_set_size(parts->frames, (guint)run.first);
    else
        *known = PROFILE_ADD(parts->runs, run);
    return *known;
}

/* A definition serves the references before it, and frees the key for another stack. */
static void define_key(StackParts *parts, const struct etl_stack *stack)
{
    void *latest;
    if (!g_hash_table_steal_extended(parts->undefined, GSIZE_TO_POINTER(stack->key), NULL, &latest))
        return;
    uint32_t run = keep_frames(parts, stack);
    for (uint32_t next = GPOINTER_TO_UINT(latest); next;) {
        struct part *part = part_at(parts, next - 1);
        next = part->earlier_reference;
        part->run = run;
    }
}

void stack_parts_add(StackParts *parts, const struct etl_record *record,
                     const struct etl_stack *stack)
{
    if (record->hook == ETL_HOOK_KEY_DELETE || record->hook == ETL_HOOK_KEY_RUNDOWN) {
        define_key(parts, stack);
        return;
    }
    uint32_t owner = find_owner(parts, stack->owner_ticks, thread_key(stack->tid, record->cpu));
    if (!owner)
        return;
    task_loader_place_thread(parts->tasks, owner_at(parts, owner - 1)->thread, stack->pid);

    struct part part = {0};
    if (record->hook == ETL_HOOK_STACK) {
        part.run = keep_frames(parts, stack);
    } else {
        void *key = GSIZE_TO_POINTER(stack->key);
        part.earlier_reference = GPOINTER_TO_UINT(g_hash_table_lookup(parts->undefined, key));
        g_hash_table_insert(parts->undefined, key, GUINT_TO_POINTER(parts->parts->len + 1));
    }
    part.owner = owner - 1;
    g_array_append_val(parts->parts, part);
}

static int compare_parts(const void *left, const void *right, void *parts)
{
    const struct part *a = left;
    const struct part *b = right;
    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    return run_at(parts, b->run)->in_kernel - run_at(parts, a->run)->in_kernel;
}

static uint32_t push_run(StackParts *parts, uint32_t caller, uint32_t index,
                         const AddressSpace *space, uint64_t time)
{
    const struct frame_run *run = run_at(parts, index);
    if (run->depth == 0)
        return caller;
    const uint64_t key[] = {caller, index, (uintptr_t)space};
    uint32_t *known = pair_map_slot_of_words(&parts->joined, key, G_N_ELEMENTS(key));
    if (!*known) {
        *known = caller;
        for (size_t i = run->depth; i-- > 0;)
            *known = code_loader_push(parts->code, *known, space,
                                      g_array_index(parts->frames, uint64_t, run->first + i), time);
    }
    return *known;
}

void stack_parts_join(StackParts *parts)
{
    Profile *profile = parts->profile;
    g_array_sort_with_data(parts->parts, compare_parts, parts); /* stable, so time order remains */

    guint left = parts->parts->len;
    for (guint index = parts->owners->len; index-- > 0;) {
        const struct stack_owner *owner = owner_at(parts, index);
        uint32_t process = profile_thread(profile, owner->thread)->process;
        const AddressSpace *space = task_loader_space(parts->tasks, process, owner->time);
        uint32_t stack = 0;
        for (; left > 0 && part_at(parts, left - 1)->owner == index; left--)
            stack = push_run(parts, stack, part_at(parts, left - 1)->run, space, owner->time);
        if (owner->kind == OWNER_SAMPLE) {
            struct sample *sample = profile_sample(profile, owner->index);
            sample->process_name = profile_process(profile, process)->name;
            sample->has_stack = stack != 0;
            stack = stack ? stack
                          : code_loader_push(parts->code, 0, space, sample->address, sample->time);
        }
        *stack_owner_place(profile, owner) = stack;
    }
}
