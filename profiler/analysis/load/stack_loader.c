#include "profiler/analysis/load/stack_loader.h"

#include "base/pair_map.h"

enum {
    RECENT_STACKS = 64,
    CONTEXT_WORDS = 3,
};

struct step {
    uint64_t address;
    uint32_t stack;
};

/*
 * A thread's last stack, root first. Most stacks of real programs are new but share the last one's
 * outer frames, and skipping those lookups saves up to a sixth of a report's time.
 */
struct recent_stack {
    uint32_t process;
    uint64_t space_version;
    uint32_t root;
    GArray *steps;
};

struct stack_loader {
    Profile *profile;
    CodeLoader *code;
    TaskLoader *tasks;
    struct recent_stack recent[RECENT_STACKS];
    struct pair_map whole; /* stacks by their fingerprint */
    uint64_t frames[UINT16_MAX / sizeof(uint32_t) + CONTEXT_WORDS];
};

StackLoader *stack_loader_new(Profile *profile, CodeLoader *code, TaskLoader *tasks)
{
    StackLoader *stacks = g_new0(StackLoader, 1);
    stacks->profile = profile;
    stacks->code = code;
    stacks->tasks = tasks;
    for (size_t i = 0; i < RECENT_STACKS; i++)
        stacks->recent[i].steps = g_array_new(false, false, sizeof(struct step));
    return stacks;
}

void stack_loader_free(StackLoader *stacks)
{
    for (size_t i = 0; i < RECENT_STACKS; i++)
        g_array_unref(stacks->recent[i].steps);
    pair_map_clear(&stacks->whole);
    g_free(stacks);
}

/* In a long recording stacks recur, and one probe is cheaper than one for each frame. */
static uint32_t *known_stack(StackLoader *stacks, uint32_t process, uint64_t version, uint32_t root,
                             size_t depth)
{
    const uint64_t context[CONTEXT_WORDS] = {process, version, root};
    memcpy(stacks->frames + depth, context, sizeof(context));
    return pair_map_slot_of_words(&stacks->whole, stacks->frames, depth + CONTEXT_WORDS);
}

static uint32_t intern(StackLoader *stacks, uint32_t thread, uint64_t time, size_t depth,
                       uint8_t *stack_break)
{
    uint32_t root = 0;
    if (stack_words_break(stacks->frames, depth) != STACK_WHOLE) {
        *stack_break = (uint8_t)stacks->frames[--depth];
        root = code_loader_break(stacks->code, *stack_break);
    }
    uint32_t process = profile_thread(stacks->profile, thread)->process;
    const AddressSpace *space = task_loader_space(stacks->tasks, process, time);
    uint64_t version = task_loader_space_version(stacks->tasks, process);

    uint32_t *known = code_loader_depends_on_time(stacks->code)
                          ? &(uint32_t){0}
                          : known_stack(stacks, process, version, root, depth);
    if (*known)
        return *known;

    struct recent_stack *recent = &stacks->recent[thread % RECENT_STACKS];
    bool comparable = recent->process == process && recent->space_version == version &&
                      recent->root == root && !code_loader_depends_on_time(stacks->code);
    size_t shared = comparable ? recent->steps->len : 0;
    *recent = (struct recent_stack){process, version, root,
                                    g_array_set_size(recent->steps, (guint)depth)};

    uint32_t stack = root;
    for (size_t level = 0; level < depth; level++) {
        struct step *step = &g_array_index(recent->steps, struct step, level);
        uint64_t address =
            code_loader_instruction(stacks->code, space, stacks->frames, depth - 1 - level);
        if (level >= shared || step->address != address) {
            shared = 0;
            *step =
                (struct step){address, code_loader_push(stacks->code, stack, space, address, time)};
        }
        stack = step->stack;
    }
    *known = stack;
    return stack;
}

void stack_loader_resolve(StackLoader *stacks, struct sample *sample, const struct etl_stack *stack)
{
    size_t depth = 1;
    stacks->frames[0] = sample->address;
    sample->has_stack = stack && stack->depth > 0;
    if (sample->has_stack) {
        etl_stack_frames(stack, stacks->frames);
        depth = stack->depth;
    }

    sample->stack = intern(stacks, sample->thread, sample->time, depth, &sample->stack_break);
}

uint32_t stack_loader_intern(StackLoader *stacks, uint32_t thread, uint64_t time,
                             const void *frames, size_t depth)
{
    if (depth == 0)
        return 0;
    memcpy(stacks->frames, frames, depth * sizeof(uint64_t));
    return intern(stacks, thread, time, depth, &(uint8_t){0});
}
