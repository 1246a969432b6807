#include "profiler/record/convert/stacks.h"

#include <unistd.h>

#include "base/time_units.h"
#include "pmu/arch.h"
#include "profiler/record/convert/call_frames.h"
#include "profiler/record/convert/dumped_rules.h"
#include "profiler/record/runtimes/python/python_glancer.h"
#include "symbolize/symbolizer.h"
#include "unwind/blind_walk.h"

enum {
    TOUCH_INTERVAL_NS = 10 * MS,
    MOST_DOOR_FRAMES = 2,
};

struct stacks {
    Modules *modules;
    const struct kernel_parts *kernel;
    Namer *namer;
    Unwinder *unwinder;
    struct call_frames calls;
    bool kernel_sampled, keeps_code, has_small_copies;
    struct process *process; /* of the sample at hand */
    uint64_t by_frame_pointer;
    size_t depth, capacity;
    uint64_t frames[ETL_MAX_FRAMES];
    uint8_t copy[EVENT_MOST_STACK_BYTES];

    /* For generated code. */
    CodePages *pages;
    DumpedRules *dumped;
    struct code_moment moment;

    /* For a process that has a runtime. */
    PythonGlancer *glancer; /* for threads that are blocked; may be NULL */
    struct stack_copy stack;
    struct unwind_frame walked[UNWIND_MAX_FRAMES];
    bool has_unread;
    struct weave weave; /* without frames unless the stack at hand was woven */
};

Stacks *stacks_new(EtlWriter *writer, const struct kernel_parts *kernel, Namer *namer,
                   const PmuPlan *plan, const struct event_source_facts *facts)
{
    Stacks *stacks = g_new0(Stacks, 1);
    stacks->modules = kernel->modules;
    stacks->kernel = kernel;
    stacks->has_small_copies =
        facts->origin.copy_bytes > 0 && facts->origin.copy_bytes < EVENT_MOST_STACK_BYTES;
    stacks->calls.writer = writer;
    stacks->namer = namer;
    stacks->unwinder = unwinder_new();
    stacks->pages = code_pages_new();
    stacks->dumped = dumped_rules_new(stacks->pages);
    stacks->kernel_sampled = plan->kernel_permitted;
    stacks->keeps_code = plan->keeps_code;
    stacks->glancer = facts->python_sites ? python_glancer_new(facts->python_sites) : NULL;
    weave_init(&stacks->weave);
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    unwinder_free(stacks->unwinder);
    dumped_rules_free(stacks->dumped);
    code_pages_free(stacks->pages);
    g_clear_pointer(&stacks->glancer, python_glancer_free);
    weave_clear(&stacks->weave);
    g_free(stacks);
}

static bool locate(void *context, uint64_t address, struct unwind_place *place)
{
    Stacks *stacks = context;
    const struct mapping *mapping = process_locate(stacks->process, address);
    if (!mapping)
        return false;

    const struct module *module = modules_get(stacks->modules, mapping->module);
    *place = (struct unwind_place){module->image, mapping_file_offset(mapping, address)};
    namer_want(stacks->namer, module, place->file_offset);
    return true;
}

static enum unwind_step step_in_runtime(void *context, const struct stack_copy *stack,
                                        bool is_return, struct registers *registers)
{
    const Stacks *stacks = context;
    return scripts_step(stacks->process->script_hosts, stack, is_return, registers);
}

static bool read_generated(void *context, uint64_t address, void *bytes, size_t size)
{
    const Stacks *stacks = context;
    return code_pages_read(stacks->pages, &stacks->moment, address, bytes, size);
}

static const struct rule *generated_rule(void *context, uint64_t address)
{
    const Stacks *stacks = context;
    return dumped_rules_find(stacks->dumped, &stacks->moment, address);
}

/* Prepares a walk of `stacks->stack`. */
static struct unwind_space space_for(Stacks *stacks, uint32_t tid, uint64_t time)
{
    const struct process *process = stacks->process;
    struct unwind_space space = {process->space_id, locate, stacks,
                                 .read_generated = read_generated,
                                 .generated_rule = generated_rule};
    stacks->moment = (struct code_moment){process, tid, time};
    if (!process->script_hosts)
        return space;
    bool omits_frame_pointers;
    space.frames = stacks->walked;
    if (scripts_begin_stack(process->script_hosts, tid, time, process->command_line,
                            &omits_frame_pointers))
        space.step = step_in_runtime;
    if (omits_frame_pointers)
        stacks->stack.chain_depth = 0;
    return space;
}

/* Of the last `depth` frames, which were just walked. `registers` may be NULL. */
static enum stack_break add_scripts(Stacks *stacks, const struct task_event *event, size_t depth,
                                    const struct registers *registers, enum stack_break end)
{
    struct weave *weave = &stacks->weave;
    if (!stacks->process->script_hosts || depth == 0)
        return end;
    weave->tid = event->tid;
    weave->time = event->time;
    weave->frames = stacks->walked;
    weave->depth = depth;
    weave->stack = stacks->stack.bytes ? &stacks->stack : NULL;
    weave->registers = registers;
    weave->glance = event->sample.glance;
    weave->glance_size = event->sample.glance_size;
    weave_begin(weave);
    scripts_weave(stacks->process->script_hosts, weave);
    weave->registers = NULL;

    size_t first = stacks->depth - depth;
    size_t wanted = first + weave_finish(weave, stacks->frames + first, stacks->capacity - first);
    stacks->depth = MIN(wanted, stacks->capacity);
    for (size_t i = first; i < stacks->depth; i++) {
        if (scripts_is_place(stacks->frames[i]))
            process_locate(stacks->process, stacks->frames[i]);
        stacks->has_unread |= scripts_is_unread(stacks->frames[i]);
    }
    return wanted > stacks->capacity ? STACK_TOO_LARGE : end;
}

static void add_leaf(Stacks *stacks, uint64_t address)
{
    struct unwind_place place;
    locate(stacks, address, &place);
    stacks->frames[stacks->depth++] = address;
}

static void add_kernel_frames(Stacks *stacks, const struct event_sample *sample)
{
    const uint64_t *frames = sample->kernel_depth ? sample->kernel_frames : &sample->address;
    size_t depth = CLAMP(sample->kernel_depth, 1, sample->has_stacks ? ETL_MAX_FRAMES / 4 : 1);

    for (size_t i = 0; i < depth && frames[i] > KERNEL_BASE; i++) {
        uint64_t instruction = frames[i] - (i > 0);
        namer_want(stacks->namer, kernel_parts_find(stacks->kernel, instruction),
                   instruction - KERNEL_BASE);
        stacks->frames[stacks->depth++] = frames[i];
    }
}

/*
 * The kernel's copy ends at the first page that was never touched, as in a large buffer. Reading
 * those pages once maps them, and later copies are whole. What we read comes too late to be used.
 */
static void touch_stack(Stacks *stacks, struct thread *thread, const struct stack_copy *stack,
                        uint64_t time)
{
    if (time - thread->stack_touched < TOUCH_INTERVAL_NS || stack->size >= sizeof(stacks->copy))
        return;
    thread->stack_touched = time;

    world_read_memory(thread->process->context->world, thread->tid, stack->start + stack->size,
                      stacks->copy, sizeof(stacks->copy) - stack->size);
}

/* During an exec or an exit the registers are those of a program that is no longer there. */
static bool is_between_programs(const struct process *process, const struct event_sample *sample)
{
    if (sample->stack_size == 0 && pmu_arch_is_leaving(sample->registers))
        return true;
    return process->loading && !address_space_find(process->space, sample->registers[ARCH_PC]);
}

/*
 * A counter can interrupt the kernel's entry code, before that has saved the user's registers or
 * switched to its own page tables. An exit, which also has no user state, is many calls deep.
 */
static bool is_in_kernel_door(const struct process *process, const struct task_event *event)
{
    const struct event_sample *sample = &event->sample;
    return event->source != 0 && sample->in_kernel && sample->stack_size == 0 &&
           sample->kernel_depth <= MOST_DOOR_FRAMES && address_space_at(process->space, 0);
}

static enum stack_break break_of(enum unwind_end end, size_t copied, bool copy_was_filled)
{
    switch (end) {
    case UNWIND_ROOT:
        return STACK_WHOLE;
    case UNWIND_SIGNAL_STACK:
        return STACK_SIGNAL_STACK;
    case UNWIND_OTHER_STACK:
        return STACK_OTHER_STACK;
    case UNWIND_NO_RULE:
        return STACK_NO_RULE;
    case UNWIND_UNMAPPED:
        return STACK_UNMAPPED;
    case UNWIND_BAD_FRAME:
        return STACK_BAD_FRAME;
    default:
        if (!copy_was_filled && end != UNWIND_OUT_OF_ROOM)
            return STACK_UNREADABLE;
        return copied > EVENT_MOST_STACK_BYTES ? STACK_TOO_LARGE : STACK_TOO_DEEP;
    }
}

/* Without a file or its rules, the unwinder can only say that it has found none. */
static enum stack_break true_cause(const Stacks *stacks, enum stack_break end)
{
    const struct mapping *mapping =
        end == STACK_NO_RULE && stacks->depth > 0
            ? address_space_find(stacks->process->space, stacks->frames[stacks->depth - 1])
            : NULL;
    const struct module *module = mapping ? modules_get(stacks->modules, mapping->module) : NULL;
    if (module && !module->elf && module->problem && module->path[0] == '/')
        return g_str_equal(module->problem, OUT_OF_DESCRIPTORS) ? STACK_NO_DESCRIPTORS
                                                                : STACK_NO_FILE;
    if (module && module->has_bias)
        return STACK_NO_FILE;
    if (end == STACK_TOO_DEEP && stacks->has_small_copies)
        return STACK_SMALL_COPY;
    return module && module->image && unwind_image_is_exhausted(module->image)
               ? STACK_RULES_TOO_LARGE
               : end;
}

/* Each frame stays as the kernel gave it, even behind one that cannot be right. */
static enum stack_break add_chain(Stacks *stacks, const struct task_event *event)
{
    const struct event_sample *sample = &event->sample;
    uint64_t *frames = stacks->frames + stacks->depth;
    size_t depth = 0;
    for (size_t i = 0; i < sample->user_chain_depth && stacks->depth < stacks->capacity; i++) {
        uint64_t frame = sample->user_chain[i];
        if (i > 0 && frame < STACK_BREAK_LIMIT) /* it would read as a break */
            continue;
        add_leaf(stacks, frame - (i > 0));
        frames[depth++] = frame;
    }
    if (sample->user == EVENT_USER_FOREIGN)
        return STACK_FOREIGN;
    if (sample->is_chain_cut)
        return STACK_LONG_CHAIN;
    struct unwind_space space = space_for(stacks, event->tid, event->time);
    enum chain_state state = unwinder_check_chain(stacks->unwinder, &space, frames, depth);
    stacks->by_frame_pointer += state == CHAIN_SKIPS_FIRST_CALLER && event->kind == EVENT_SAMPLE;
    return state == CHAIN_LOST_CALLERS ? STACK_NO_FRAME_POINTER : STACK_WHOLE;
}

/* A precise event tells the instruction that caused it, and the registers are those of a later one.
 */
static void sharpen_leaf(Stacks *stacks, const struct event_sample *sample)
{
    struct unwind_place place;
    if (!sample->in_kernel && !sample->call.is_made && stacks->depth > 0 &&
        !stacks->process->script_hosts && stacks->frames[0] != sample->address &&
        locate(stacks, sample->address, &place))
        stacks->frames[0] = sample->address;
}

static enum stack_break add_user_frames(Stacks *stacks, struct thread *thread,
                                        const struct task_event *event)
{
    const struct event_sample *sample = &event->sample;
    struct process *process = thread->process;
    if (sample->user == EVENT_USER_CHAIN || sample->user == EVENT_USER_FOREIGN)
        return add_chain(stacks, event);
    if (is_in_kernel_door(process, event))
        return STACK_KERNEL_DOOR;
    if (sample->user == EVENT_USER_NONE || (stacks->depth && is_between_programs(process, sample)))
        return STACK_WHOLE;
    process->loading = false;

    bool is_narrow = sample->user == EVENT_USER_32_BIT;
    if (is_narrow && ARCH_NARROW_ELF_MACHINE == EM_NONE) {
        add_leaf(stacks, sample->registers[ARCH_PC]);
        return STACK_32_BIT;
    }

    struct registers registers;
    memcpy(registers.value, sample->registers, sizeof(registers.value));
    stacks->stack = (struct stack_copy){registers.value[ARCH_SP], sample->stack,
                                        sample->stack_size,       sample->user_chain,
                                        sample->user_chain_depth, is_narrow};
    struct unwind_space space = space_for(stacks, event->tid, event->time);
    struct unwind_result result =
        unwinder_walk(stacks->unwinder, &space, &registers, &stacks->stack,
                      stacks->frames + stacks->depth, stacks->capacity - stacks->depth);
    stacks->depth += result.depth;
    sharpen_leaf(stacks, sample);
    stacks->by_frame_pointer += result.by_frame_pointer && event->kind == EVENT_SAMPLE;
    enum stack_break end = break_of(result.end, sample->stack_size, sample->stack_filled);
    if (end == STACK_UNREADABLE)
        touch_stack(stacks, thread, &stacks->stack, event->time);
    return add_scripts(stacks, event, result.depth, &registers, end);
}

static void add_lone_address(Stacks *stacks, const struct task_event *event, uint64_t address)
{
    add_leaf(stacks, address);
    stacks->stack = (struct stack_copy){0};
    stacks->walked[0] = (struct unwind_frame){address};
    space_for(stacks, event->tid, event->time);
    add_scripts(stacks, event, 1, NULL, STACK_WHOLE);
}

static void begin(Stacks *stacks, const struct thread *thread, size_t most_frames)
{
    stacks->process = thread->process;
    stacks->depth = stacks->weave.depth = 0;
    stacks->has_unread = false;
    stacks->capacity = most_frames - 1;
}

static struct etl_frames conclude(Stacks *stacks, uint32_t pid, uint32_t tid, enum stack_break end)
{
    end = true_cause(stacks, end);
    if (end != STACK_WHOLE)
        stacks->frames[stacks->depth++] = end;
    return (struct etl_frames){pid, tid, stacks->frames, stacks->depth};
}

static void count_sample(const Stacks *stacks)
{
    const struct mapping *mapping = address_space_find(stacks->process->space, stacks->frames[0]);
    if (mapping)
        namer_count_sample(stacks->namer, modules_get(stacks->modules, mapping->module),
                           mapping_file_offset(mapping, stacks->frames[0]));
}

struct etl_frames stacks_of_sample(Stacks *stacks, struct thread *thread,
                                   const struct task_event *event)
{
    const struct event_sample *sample = &event->sample;
    enum stack_break end = STACK_WHOLE;
    begin(stacks, thread,
          event->kind == EVENT_SAMPLE ? ETL_MAX_FRAMES - (sample->period != 0)
                                      : ETL_MAX_OTHER_FRAMES);

    if (sample->call.is_made)
        stacks->frames[stacks->depth++] = call_frames_word(&stacks->calls, sample->call.number);
    /* An interrupt that arrives late can land in the kernel though that was excluded. */
    else if (sample->in_kernel && (stacks->kernel_sampled || sample->user == EVENT_USER_NONE))
        add_kernel_frames(stacks, sample);
    if (sample->has_stacks)
        end = add_user_frames(stacks, thread, event);
    if (stacks->depth == 0)
        add_lone_address(stacks, event,
                         sample->in_kernel && sample->user != EVENT_USER_NONE
                             ? sample->registers[ARCH_PC]
                             : sample->address);
    if (event->kind == EVENT_SAMPLE && stacks->keeps_code)
        count_sample(stacks);
    return conclude(stacks, event->pid, event->tid, end);
}

static bool read_code(void *context, uint64_t address, void *bytes, size_t size)
{
    const Stacks *stacks = context;
    const struct mapping *mapping = address_space_find(stacks->process->space, address);
    return mapping && pread(modules_get(stacks->modules, mapping->module)->fd, bytes, size,
                            (off_t)mapping_file_offset(mapping, address)) == (ssize_t)size;
}

struct etl_frames stacks_of_seen_blocked(Stacks *stacks, const struct thread *thread,
                                         const struct task_event *event)
{
    const struct event_sample *seen = &event->sample;
    begin(stacks, thread, ETL_MAX_OTHER_FRAMES);
    if (seen->stack_size == 0)
        return (struct etl_frames){0};

    stacks->stack = (struct stack_copy){seen->call.sp, seen->stack, seen->stack_size};
    struct unwind_space space = space_for(stacks, event->tid, event->time);
    struct unwind_result result = blind_walk(stacks->unwinder, &space, read_code, seen->address,
                                             &stacks->stack, stacks->frames, stacks->capacity);
    stacks->depth = result.depth;
    enum stack_break end = break_of(result.end, seen->stack_size, seen->stack_filled);
    end = end == STACK_BAD_FRAME || end == STACK_OTHER_STACK ? STACK_NO_REGISTERS : end;
    return conclude(stacks, thread->process->pid, thread->tid,
                    add_scripts(stacks, event, result.depth, NULL, end));
}

struct etl_frames stacks_of_blocked(Stacks *stacks, const struct thread *thread, uint64_t sp,
                                    uint64_t pc)
{
    const struct process *process = thread->process;
    const struct world *world = process->context->world;
    size_t size = world_read_memory(world, thread->tid, sp, stacks->copy, sizeof(stacks->copy));
    const GByteArray *glance = stacks->glancer && process->script_hosts
                                   ? python_glancer_look(stacks->glancer, process->pid, thread->tid)
                                   : &(GByteArray){0};
    return stacks_of_seen_blocked(
        stacks, thread,
        &(struct task_event){world_now(world), .tid = thread->tid,
                             .sample = {pc, .call.sp = sp, .stack = stacks->copy,
                                        .stack_size = size,
                                        .stack_filled = size == sizeof(stacks->copy),
                                        .glance = glance->data, .glance_size = glance->len}});
}

bool stacks_has_unread(const Stacks *stacks)
{
    return stacks->has_unread;
}

struct etl_frames stacks_of_return_addresses(Stacks *stacks, const struct thread *thread,
                                             const uint64_t *addresses, size_t count, bool is_cut)
{
    begin(stacks, thread, ETL_MAX_OTHER_FRAMES);
    for (size_t i = 0; i < MIN(count, stacks->capacity); i++) {
        add_leaf(stacks, addresses[i] - 1);
        stacks->frames[i] += i > 0; /* only the first is a PC */
    }
    return conclude(stacks, thread->process->pid, thread->tid,
                    is_cut ? STACK_MARK_TOO_DEEP : STACK_WHOLE);
}

static void write_variable(struct process *process, uint64_t address, uint32_t module,
                           uint64_t offset)
{
    if (g_hash_table_add(process->variables, GSIZE_TO_POINTER(address)))
        meta_write(
            process->context->writer, 0,
            &(struct meta){META_VARIABLE, .variable = {process->pid, module, address, offset}});
}

void stacks_explain_wait(Stacks *stacks, bool is_futex, struct reader_wait *wait)
{
    struct process *process = stacks->process;
    if (is_futex && stacks->weave.depth > 0 && stacks->weave.stack)
        scripts_explain_wait(process->script_hosts, &stacks->weave, wait);
    const struct mapping *places = wait->name ? process_locate(process, wait->name) : NULL;
    uint64_t elf_address;
    const struct module *module = process_find_variable(process, wait->address, &elf_address);
    if (places) {
        write_variable(process, wait->address, places->module,
                       mapping_file_offset(places, wait->name));
    } else if (module) {
        namer_want(stacks->namer, module, elf_address | SYMBOLIZE_VARIABLE);
        write_variable(process, wait->address, module->id, elf_address | SYMBOLIZE_VARIABLE);
    }
}

uint64_t stacks_by_frame_pointer(const Stacks *stacks)
{
    return stacks->by_frame_pointer;
}
