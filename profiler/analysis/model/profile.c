#include "profiler/analysis/model/profile.h"

#include "profiler/trace/kernel_records.h"

#define ARRAY_OF(type) g_array_new(false, false, sizeof(struct type))

Profile *profile_new(void)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .charges = {NO_TIME, 0, NO_TIME, NO_TIME, NO_TIME, 0},
        .text = g_string_chunk_new(65536),
        .modules = ARRAY_OF(profile_module),
        .functions = ARRAY_OF(function),
        .frames = ARRAY_OF(frame),
        .locations = ARRAY_OF(location),
        .stacks = ARRAY_OF(stack_node),
        .processes = ARRAY_OF(profile_process),
        .threads = ARRAY_OF(profile_thread),
        .sources = ARRAY_OF(source),
        .samples = ARRAY_OF(sample),
        .gaps = ARRAY_OF(gap),
        .counters = ARRAY_OF(counter),
        .runs = ARRAY_OF(run),
        .intervals = ARRAY_OF(interval),
        .stints = ARRAY_OF(stint),
        .wakes = ARRAY_OF(wake),
        .faults = ARRAY_OF(fault),
        .marks = ARRAY_OF(mark),
        .images = ARRAY_OF(image),
        .shortfalls = ARRAY_OF(shortfall),
        .thefts = ARRAY_OF(gap),
        .lost_spans = ARRAY_OF(span),
        .busy_times = g_array_new(false, true, sizeof(uint64_t)),
    };
    (void)PROFILE_ADD(profile->modules,
                      (struct profile_module){"[unknown]", "", "", "none", "",
                                              "no mapping was recorded at these addresses", false});
    (void)PROFILE_ADD(profile->processes,
                      (struct profile_process){.name = "[unknown]",
                                               .start = NO_TIME,
                                               .end = NO_TIME,
                                               .exit_status = ETL_NO_EXIT_STATUS});
    (void)PROFILE_ADD(profile->threads,
                      (struct profile_thread){.name = "", .start = NO_TIME, .end = NO_TIME});
    (void)PROFILE_ADD(profile->sources, (struct source){.id = ETL_SOURCE_TIMER, .name = "timer"});
    (void)PROFILE_ADD(profile->wakes, (struct wake){0});
    profile_add_marker(profile, "[unknown]");
    profile_function(profile, 0)->kind = FUNCTION_UNNAMED;
    return profile;
}

void profile_free(Profile *profile)
{
    GArray *arrays[] = {
        profile->modules,    profile->functions, profile->frames,     profile->locations,
        profile->stacks,     profile->processes, profile->threads,    profile->sources,
        profile->samples,    profile->gaps,      profile->counters,   profile->runs,
        profile->intervals,  profile->stints,    profile->wakes,      profile->faults,
        profile->marks,      profile->images,    profile->shortfalls, profile->lost_spans,
        profile->busy_times, profile->thefts};
    for (guint i = 0; i < profile->runs->len; i++)
        g_free(profile_run(profile, i)->diagnoses);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_strfreev(profile->symbol_paths);
    g_string_chunk_free(profile->text);
    g_free(profile);
}

const char *profile_keep(Profile *profile, const char *text)
{
    return g_string_chunk_insert_const(profile->text, text);
}

uint32_t profile_add_marker(Profile *profile, const char *name)
{
    uint32_t function = PROFILE_ADD(
        profile->functions, (struct function){profile_keep(profile, name), 0, FUNCTION_MARKER});
    uint32_t frame = PROFILE_ADD(profile->frames, (struct frame){.function = function});
    uint32_t location =
        PROFILE_ADD(profile->locations, (struct location){.first_frame = frame, .depth = 1});
    return PROFILE_ADD(profile->stacks, (struct stack_node){.location = location});
}

uint32_t profile_source_of_kind(const Profile *profile, enum source_kind kind)
{
    for (guint i = 0; i < profile->sources->len; i++)
        if (profile_source(profile, i)->kind == kind)
            return i;
    return 0;
}

uint32_t profile_user_stack(const Profile *profile, uint32_t stack)
{
    uint32_t user = stack;
    while (user &&
           profile_module(profile,
                          profile_location(profile, profile_stack(profile, user)->location)->module)
               ->is_kernel)
        user = profile_stack(profile, user)->caller;
    return user ? user : stack;
}

uint32_t profile_main_source(const Profile *profile)
{
    for (guint i = 0; !profile->is_ours && i < profile->sources->len; i++)
        if (profile_source(profile, i)->samples > 0)
            return i;
    return TIMER_SOURCE;
}

int32_t profile_failure_status(const Profile *profile)
{
    for (guint i = 1; profile->is_ours && i < profile->processes->len; i++) {
        int32_t status = profile_process(profile, i)->exit_status;
        if (status != 0 && status != ETL_NO_EXIT_STATUS)
            return status;
    }
    return profile->pacer_status;
}
