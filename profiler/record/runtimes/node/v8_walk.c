#include "profiler/record/runtimes/node/v8_walk.h"

#include "profiler/record/runtimes/node/v8_code.h"
#include "profiler/record/runtimes/node/v8_frame.h"
#include "profiler/record/runtimes/node/v8_leaf.h"

enum {
    LARGEST_FRAME = 8 << 20,
    LONGEST_CALL = 8,
    FIRST_CALL_WITHIN = 64,
};

static bool is_return_address(void *context, uint64_t address)
{
    const struct v8_process *process = context;
    uint8_t before[LONGEST_CALL];
    return (v8_builtins_hold(&process->builtins, address) || v8_is_generated(process, address)) &&
           memory_read(process->heap.memory, address - sizeof(before), before, sizeof(before)) &&
           arch_call_before(before + sizeof(before), &(int64_t){0}) != CALL_NONE;
}

/* Baseline code first calls a builtin that makes its frame. 0 for any other code. */
static uint64_t end_of_baseline_prologue(struct v8_process *process, uint64_t address)
{
    const struct v8_code *code =
        v8_is_generated(process, address) ? v8_code_at(&process->heap, address, 0) : NULL;
    if (!code || code->tier != V8_BASELINE)
        return 0;
    uint32_t length = v8_baseline_prologue(code->table);
    return code->start + MIN(length, FIRST_CALL_WITHIN);
}

static enum unwind_step pop_return_address(const struct stack_copy *stack,
                                           struct registers *registers)
{
    if (!stack_copy_read(stack, registers->value[ARCH_SP], &registers->value[ARCH_PC]))
        return UNWIND_STEP_OUT_OF_STACK;
    registers->value[ARCH_SP] += V8_WORD;
    return UNWIND_STEP_TAKEN;
}

static enum unwind_step leave_frame(const struct stack_copy *stack, struct registers *registers)
{
    uint64_t fp = registers->value[ARCH_FP];
    if (fp % V8_WORD || fp - registers->value[ARCH_SP] > LARGEST_FRAME)
        return UNWIND_STEP_LOST;
    if (!stack_copy_read(stack, fp, &registers->value[ARCH_FP]))
        return UNWIND_STEP_OUT_OF_STACK;
    registers->value[ARCH_SP] = fp + V8_WORD;
    return pop_return_address(stack, registers);
}

/* That builtin takes its return address off the stack, and would seem to have another caller. */
static bool is_making_baseline_frame(struct v8_process *process, const struct stack_copy *stack,
                                     const struct registers *registers)
{
    uint64_t top;
    uint64_t next;
    uint64_t sp = registers->value[ARCH_SP];
    return stack_copy_read(stack, sp, &top) && stack_copy_read(stack, sp + V8_WORD, &next) &&
           top <= end_of_baseline_prologue(process, top) && is_return_address(process, top) &&
           is_return_address(process, next);
}

static enum unwind_step leave_generated_leaf(struct v8_process *process,
                                             const struct stack_copy *stack,
                                             struct registers *registers)
{
    const struct v8_leaf leaf = {process->heap.memory,
                                 stack,
                                 end_of_baseline_prologue(process, registers->value[ARCH_PC]),
                                 false,
                                 is_return_address,
                                 process};
    return v8_leaf_step(&leaf, registers) ? UNWIND_STEP_TAKEN : leave_frame(stack, registers);
}

/* To take a function's frame for the builtin's would lose that function, so it must be sure. */
static enum unwind_step leave_builtin(struct v8_process *process, const struct stack_copy *stack,
                                      bool is_return, struct registers *registers)
{
    struct pair_map *notes = &process->heap.notes;
    uint64_t pc = registers->value[ARCH_PC];
    bool is_in_doubt = v8_frame_read(stack, registers->value[ARCH_FP]).closure;
    if (is_return && (!is_in_doubt || pair_map_get(notes, pc, V8_NOTE_HAS_FRAME)))
        return leave_frame(stack, registers);
    if (!is_return && is_making_baseline_frame(process, stack, registers)) {
        process->is_caller_frameless = true;
        return pop_return_address(stack, registers);
    }
    const struct v8_leaf leaf = {process->heap.memory, stack,  0, is_in_doubt,
                                 is_return_address,    process};
    /* The deoptimiser makes frames that return to the start of a builtin, and not to a call. */
    if ((!is_return || is_return_address(process, pc)) && v8_leaf_step(&leaf, registers))
        return UNWIND_STEP_TAKEN;
    if (is_return)
        *pair_map_slot(notes, pc, V8_NOTE_HAS_FRAME) = true;
    return leave_frame(stack, registers);
}

static bool is_in_builtin(struct v8_process *process, const struct stack_copy *stack,
                          const struct registers *registers)
{
    uint64_t pc = registers->value[ARCH_PC];
    if (v8_builtins_hold(&process->builtins, pc))
        return true;
    struct v8_frame frame = v8_frame_read(stack, registers->value[ARCH_FP]);
    if (!frame.type && !frame.closure)
        return false;
    v8_builtins_learn(&process->builtins, &process->heap, registers->value[V8_ISOLATE_REGISTER],
                      pc);
    return v8_builtins_hold(&process->builtins, pc);
}

enum unwind_step v8_walk_step(void *reader, uint64_t time, const struct stack_copy *stack,
                              bool is_return, struct registers *registers)
{
    struct v8_process *process = reader;
    bool is_frameless = is_return && process->is_caller_frameless;
    process->is_caller_frameless = false;
    v8_heap_begin(&process->heap, time);
    if (is_in_builtin(process, stack, registers))
        return leave_builtin(process, stack, is_return, registers);
    if (!v8_is_generated(process, registers->value[ARCH_PC]))
        return UNWIND_STEP_NOT_MINE;
    if (!is_return)
        return leave_generated_leaf(process, stack, registers);
    return is_frameless ? pop_return_address(stack, registers) : leave_frame(stack, registers);
}
