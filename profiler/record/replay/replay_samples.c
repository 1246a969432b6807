#include "profiler/record/replay/replay_samples.h"

#include "pmu/arch.h"
#include "profiler/trace/stack_words.h"

#define VSYSCALL_PAGE UINT64_C(0xffffffffff600000)

enum {
    USUAL_CHAIN_LIMIT = 127 /* kernel.perf_event_max_stack */
};

/* A 32-bit kernel, or that of another architecture, lies lower than a trace expects. */
static uint64_t in_kernel_half(uint64_t address)
{
    return MAX(address | KERNEL_BASE, KERNEL_BASE + 1);
}

/* A precise sample can have its mode from one side of a system call, and its address from the
 * other. */
static bool is_kernels(uint64_t address)
{
    return address >= KERNEL_BASE && address < VSYSCALL_PAGE;
}

/* A word near the largest number says whose frames follow. */
static uint64_t read_chain(struct perf_bytes chain, uint64_t context, struct replay_frames *frames,
                           struct event_sample *sample)
{
    while (perf_has_more(&chain)) {
        uint64_t word = perf_u64(&chain);
        if (word == PERF_CHAIN_IS_DEFERRED)
            return perf_u64(&chain);
        if (word >= PERF_CONTEXT_MAX)
            context = word;
        else if (context == PERF_CONTEXT_KERNEL &&
                 sample->kernel_depth < G_N_ELEMENTS(frames->kernel))
            frames->kernel[sample->kernel_depth++] = in_kernel_half(word);
        else if (context == PERF_CONTEXT_USER &&
                 sample->user_chain_depth < G_N_ELEMENTS(frames->user))
            frames->user[sample->user_chain_depth++] = word;
    }
    return 0;
}

/* False unless all that the unwinder needs are there. */
static bool read_registers(const struct perf_record *record, struct event_sample *sample)
{
    uint64_t mask = record->event->attr.sample_regs_user;
    struct perf_bytes values = record->sample.registers;
    unsigned found = 0;
    for (uint64_t left = mask; left; left &= left - 1) {
        uint64_t bit = left & -left;
        uint64_t value = perf_u64(&values);
        if (!(pmu_arch.register_mask & bit))
            continue;
        uint8_t number =
            pmu_arch.dwarf_number[__builtin_popcountll(pmu_arch.register_mask & (bit - 1))];
        sample->registers[number] = value;
        found += number == pmu_arch.stack_pointer || number == pmu_arch.program_counter;
    }
    return found == 2;
}

static void take_copy(const struct perf_record *record, bool can_unwind,
                      struct event_sample *sample)
{
    const struct perf_sample *theirs = &record->sample;
    if (theirs->register_abi == PERF_SAMPLE_REGS_ABI_NONE) {
        sample->user = sample->in_kernel ? EVENT_USER_NONE : EVENT_USER_CHAIN;
    } else if (can_unwind && read_registers(record, sample)) {
        sample->user =
            theirs->register_abi == PERF_SAMPLE_REGS_ABI_32 ? EVENT_USER_32_BIT : EVENT_USER_64_BIT;
        sample->stack = theirs->stack.data;
        sample->stack_size = theirs->stack.size;
        sample->stack_filled = theirs->stack_filled;
    } else {
        sample->user = EVENT_USER_FOREIGN;
    }
}

struct event_sample replay_sample_translate(const struct perf_record *record,
                                            const PerfSurvey *survey, bool can_unwind,
                                            struct replay_frames *frames)
{
    const struct perf_event_attr *attr = &record->event->attr;
    struct event_sample sample = {.kernel_frames = frames->kernel, .user_chain = frames->user};
    sample.in_kernel = perf_record_mode(record) == PERF_RECORD_MISC_KERNEL;
    sample.address =
        sample.in_kernel ? in_kernel_half(record->sample.address) : record->sample.address;
    sample.has_stacks = attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
    if (perf_record_is_elsewhere(record) || (!sample.in_kernel && is_kernels(sample.address)))
        return (struct event_sample){in_kernel_half(0), .in_kernel = true};

    struct perf_bytes chain = record->sample.chain;
    uint64_t cookie = read_chain(chain, sample.in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER,
                                 frames, &sample);
    chain.in = perf_survey_deferred_chain(survey, cookie);
    if (cookie)
        read_chain(chain, PERF_CONTEXT_USER, frames, &sample);
    sample.is_chain_cut = sample.kernel_depth + sample.user_chain_depth >=
                          (attr->sample_max_stack ? attr->sample_max_stack : USUAL_CHAIN_LIMIT);
    sample.user = sample.user_chain_depth || !sample.in_kernel ? EVENT_USER_CHAIN : EVENT_USER_NONE;
    if (attr->sample_type & PERF_SAMPLE_STACK_USER)
        take_copy(record, can_unwind, &sample);

    /* A precise event tells the instruction itself, and its chain may start a little later. */
    (sample.in_kernel ? frames->kernel : frames->user)[0] = sample.address;
    if (!sample.in_kernel)
        sample.user_chain_depth = MAX(sample.user_chain_depth, 1);
    return sample;
}
