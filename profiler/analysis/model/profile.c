#include "profiler/analysis/model/profile.h"

#include "profiler/trace/kernel_records.h"

#define ARRAY_OF(type) g_array_new(false, false, sizeof(struct type))

Profile *profile_new(void)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .charges = {.task_clock = NO_TIME,
                    .user_time = NO_TIME,
                    .system_time = NO_TIME,
                    .switches_off_time = NO_TIME,
                    .shortfalls = ARRAY_OF(shortfall)},
        .sampling.periods = g_array_new(false, true, sizeof(uint64_t)),
        .text = g_string_chunk_new(65536),
        .code.modules = ARRAY_OF(profile_module),
        .code.functions = ARRAY_OF(function),
        .code.frames = ARRAY_OF(frame),
        .code.locations = ARRAY_OF(location),
        .code.stacks = ARRAY_OF(stack_node),
        .code.machine_code = ARRAY_OF(machine_code),
        .tasks.processes = ARRAY_OF(profile_process),
        .tasks.threads = ARRAY_OF(profile_thread),
        .sampling.sources = ARRAY_OF(source),
        .sampling.samples = ARRAY_OF(sample),
        .account.gap_list = ARRAY_OF(gap),
        .counting.counters = ARRAY_OF(counter),
        .counting.runs = ARRAY_OF(run),
        .counting.intervals = ARRAY_OF(interval),
        .waiting.stints = ARRAY_OF(stint),
        .waiting.wakes = ARRAY_OF(wake),
        .paging.faults = ARRAY_OF(fault),
        .marking.marks = ARRAY_OF(mark),
        .tasks.images = ARRAY_OF(image),
        .account.thefts = ARRAY_OF(gap),
        .sampling.lost_spans = ARRAY_OF(span),
        .waiting.busy_times = g_array_new(false, true, sizeof(uint64_t)),
    };
    (void)PROFILE_ADD(profile->code.modules,
                      (struct profile_module){"[unknown]", "", "", "none", "",
                                              "no mapping was recorded at these addresses"});
    (void)PROFILE_ADD(profile->tasks.processes,
                      (struct profile_process){.name = "[unknown]",
                                               .start = NO_TIME,
                                               .end = NO_TIME,
                                               .exit_status = ETL_NO_EXIT_STATUS});
    (void)PROFILE_ADD(profile->tasks.threads,
                      (struct profile_thread){.name = "", .start = NO_TIME, .end = NO_TIME});
    (void)PROFILE_ADD(profile->sampling.sources,
                      (struct source){.id = ETL_SOURCE_TIMER, .name = "timer"});
    (void)PROFILE_ADD(profile->waiting.wakes, (struct wake){0});
    profile_add_marker(profile, "[unknown]");
    profile_function(profile, 0)->kind = FUNCTION_UNNAMED;
    return profile;
}

void profile_free(Profile *profile)
{
    GArray *arrays[] = {
        profile->code.modules,       profile->code.functions,      profile->code.frames,
        profile->code.locations,     profile->code.stacks,         profile->tasks.processes,
        profile->tasks.threads,      profile->sampling.sources,    profile->sampling.samples,
        profile->account.gap_list,   profile->counting.counters,   profile->counting.runs,
        profile->counting.intervals, profile->waiting.stints,      profile->waiting.wakes,
        profile->paging.faults,      profile->marking.marks,       profile->tasks.images,
        profile->charges.shortfalls, profile->sampling.lost_spans, profile->waiting.busy_times,
        profile->account.thefts,     profile->sampling.periods,    profile->code.machine_code};
    for (guint i = 0; i < profile->code.machine_code->len; i++) {
        const struct machine_code *code =
            &g_array_index(profile->code.machine_code, struct machine_code, i);
        g_bytes_unref(code->bytes);
        g_array_unref(code->lines);
        g_array_unref(code->callees);
    }
    for (guint i = 0; i < profile->counting.runs->len; i++) {
        g_free(profile_run(profile, i)->diagnoses);
        g_free(profile_run(profile, i)->by_core);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_strfreev(profile->code.symbol_paths);
    g_string_chunk_free(profile->text);
    g_free(profile);
}

const char *profile_keep(Profile *profile, const char *text)
{
    return g_string_chunk_insert_const(profile->text, text);
}

uint32_t profile_add_marker(Profile *profile, const char *name)
{
    uint32_t function =
        PROFILE_ADD(profile->code.functions,
                    (struct function){profile_keep(profile, name), 0, FUNCTION_MARKER});
    uint32_t frame = PROFILE_ADD(profile->code.frames, (struct frame){.function = function});
    uint32_t location =
        PROFILE_ADD(profile->code.locations, (struct location){.first_frame = frame, .depth = 1});
    return PROFILE_ADD(profile->code.stacks, (struct stack_node){.location = location});
}

uint32_t profile_source_of_kind(const Profile *profile, enum source_kind kind)
{
    for (guint i = 0; i < profile->sampling.sources->len; i++)
        if (profile_source(profile, i)->kind == kind)
            return i;
    return 0;
}

uint32_t profile_user_stack(const Profile *profile, uint32_t stack)
{
    uint32_t user = stack;
    while (user && profile_frame_kind(profile, profile_leaf(profile, user)) == FRAME_KERNEL)
        user = profile_stack(profile, user)->caller;
    return user ? user : stack;
}

int32_t profile_failure_status(const Profile *profile)
{
    for (guint i = 1; profile->tells.task_ends && i < profile->tasks.processes->len; i++) {
        int32_t status = profile_process(profile, i)->exit_status;
        if (status != 0 && status != ETL_NO_EXIT_STATUS)
            return status;
    }
    return profile->extent.pacer_status;
}
