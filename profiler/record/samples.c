#include "profiler/record/samples.h"

#include <sys/uio.h>

#include "pmu/sampler.h"
#include "unwind/unwinder.h"

enum {
    TOUCH_INTERVAL_NS = 10000000
};

struct samples {
    EtlWriter *writer;
    Modules *modules;
    Namer *namer;
    Unwinder *unwinder;
    bool kernel_sampled;
    struct process *process; /* of the sample at hand */
    uint64_t by_frame_pointer;
    size_t depth;
    uint64_t frames[ETL_MAX_FRAMES];
    uint8_t discarded[PMU_STACK_BYTES];
};

Samples *samples_new(EtlWriter *writer, Modules *modules, Namer *namer, bool kernel_sampled)
{
    Samples *samples = g_new0(Samples, 1);
    samples->writer = writer;
    samples->modules = modules;
    samples->namer = namer;
    samples->unwinder = unwinder_new();
    samples->kernel_sampled = kernel_sampled;
    return samples;
}

void samples_free(Samples *samples)
{
    unwinder_free(samples->unwinder);
    g_free(samples);
}

static bool locate(void *context, uint64_t address, struct unwind_place *place)
{
    Samples *samples = context;
    const struct mapping *mapping = process_locate(samples->process, address);
    if (!mapping)
        return false;

    const struct module *module = modules_get(samples->modules, mapping->module);
    *place = (struct unwind_place){module->image, mapping_file_offset(mapping, address)};
    namer_want(samples->namer, module, place->file_offset);
    return true;
}

static void add_leaf(Samples *samples, uint64_t address)
{
    struct unwind_place place;
    locate(samples, address, &place);
    samples->frames[samples->depth++] = address;
}

static void add_kernel_frames(Samples *samples, const struct pmu_sample *sample)
{
    const struct module *kernel = modules_get(samples->modules, KERNEL_MODULE_ID);
    const uint64_t *frames = sample->kernel_depth ? sample->kernel_frames : &sample->address;
    size_t depth = CLAMP(sample->kernel_depth, 1, ETL_MAX_FRAMES / 4);

    for (size_t i = 0; i < depth && frames[i] > KERNEL_BASE; i++) {
        namer_want(samples->namer, kernel, frames[i] - (i > 0) - KERNEL_BASE);
        samples->frames[samples->depth++] = frames[i];
    }
}

/*
 * The kernel's copy ends at the first page that was never touched, as in a large buffer. Reading
 * those pages once maps them, and later copies are whole. What we read comes too late to be used.
 */
static void touch_stack(Samples *samples, struct thread *thread, const struct stack_copy *stack,
                        uint64_t time)
{
    if (time - thread->stack_touched < TOUCH_INTERVAL_NS)
        return;
    thread->stack_touched = time;

    struct iovec ours = {samples->discarded, sizeof(samples->discarded) - stack->size};
    struct iovec theirs = {GSIZE_TO_POINTER(stack->start + stack->size), ours.iov_len};
    process_vm_readv((pid_t)thread->tid, &ours, 1, &theirs, 1, 0);
}

/* During an exec or an exit the registers are those of a program that is no longer there. */
static bool is_between_programs(const struct process *process, const struct pmu_sample *sample)
{
    if (sample->stack_size == 0 && pmu_arch_is_leaving(sample->registers))
        return true;
    return process->loading && !address_space_find(process->space, sample->registers[ARCH_PC]);
}

static enum stack_break add_user_frames(Samples *samples, struct thread *thread,
                                        const struct pmu_record *record)
{
    const struct pmu_sample *sample = &record->sample;
    struct process *process = thread->process;
    if (sample->user == PMU_USER_NONE || (samples->depth && is_between_programs(process, sample)))
        return STACK_WHOLE;
    process->loading = false;

    if (sample->user == PMU_USER_32_BIT) {
        add_leaf(samples, sample->registers[ARCH_PC]);
        return STACK_32_BIT;
    }

    struct registers registers;
    memcpy(registers.value, sample->registers, sizeof(registers.value));
    struct stack_copy stack = {registers.value[ARCH_SP], sample->stack, sample->stack_size};
    struct unwind_space space = {process->space_id, locate, samples};
    struct unwind_result result =
        unwinder_walk(samples->unwinder, &space, &registers, &stack,
                      samples->frames + samples->depth, ETL_MAX_FRAMES - 1 - samples->depth);
    samples->depth += result.depth;
    samples->by_frame_pointer += result.by_frame_pointer;

    switch (result.end) {
    case UNWIND_ROOT:
        return STACK_WHOLE;
    case UNWIND_OTHER_STACK:
        return STACK_SIGNAL_STACK;
    case UNWIND_NO_RULE:
        return STACK_NO_RULE;
    case UNWIND_UNMAPPED:
        return STACK_UNMAPPED;
    case UNWIND_BAD_FRAME:
        return STACK_BAD_FRAME;
    default:
        if (sample->stack_filled || result.end == UNWIND_OUT_OF_ROOM)
            return STACK_TOO_DEEP;
        touch_stack(samples, thread, &stack, record->time);
        return STACK_UNREADABLE;
    }
}

enum stack_break samples_write(Samples *samples, struct thread *thread,
                               const struct pmu_record *record)
{
    const struct pmu_sample *sample = &record->sample;
    enum stack_break end = STACK_WHOLE;
    samples->process = thread->process;
    samples->depth = 0;

    /* An interrupt that arrives late can land in the kernel though that was excluded. */
    if (sample->in_kernel && (samples->kernel_sampled || sample->user == PMU_USER_NONE))
        add_kernel_frames(samples, sample);
    if (sample->has_stacks)
        end = add_user_frames(samples, thread, record);
    if (samples->depth == 0)
        add_leaf(samples, sample->address);
    if (end != STACK_WHOLE)
        samples->frames[samples->depth++] = end;

    struct etl_sample written = {samples->frames[0], record->tid,
                                 meta_source_number(record->source), 0};
    etl_write_sample(samples->writer, record->cpu, record->time, record->pid, &written,
                     samples->frames, sample->has_stacks ? samples->depth : 0);
    return end;
}

uint64_t samples_by_frame_pointer(const Samples *samples)
{
    return samples->by_frame_pointer;
}
