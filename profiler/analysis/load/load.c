/* One reading of the records, and then the passes that complete the profile. */
#include "profiler/analysis/load/load.h"

#include "profiler/analysis/load/derive/interpreter_frames.h"
#include "profiler/analysis/load/derive/off_cpu.h"
#include "profiler/analysis/load/derive/profiling_work.h"
#include "profiler/analysis/load/derive/time_balance.h"
#include "profiler/analysis/load/from_windows/windows_trace.h"
#include "profiler/analysis/load/late_names.h"
#include "profiler/analysis/load/load_counters.h"
#include "profiler/analysis/load/load_faults.h"
#include "profiler/analysis/load/load_marks.h"
#include "profiler/analysis/load/load_sources.h"
#include "profiler/analysis/load/record_loader.h"
#include "profiler/analysis/model/spinning.h"

/* The parts of a profile that are not whole until some pass has run. */
enum subject {
    FILE_FACTS = 1 << 0, /* whether it is finished, its length, and the timer's period */
    STACKS = 1 << 1,     /* of every sample, wait and fault */
    NAMES = 1 << 2,      /* of every location */
    EXTENT = 1 << 3,     /* its begin and end, the runs, and what a period weighs */
    STINTS = 1 << 4,     /* all ended, with their times in order */
    TASKS = 1 << 5,      /* the process's name in every sample, stint and fault */
    FAULTS = 1 << 6,
    MARKS = 1 << 7,
    ACCOUNT = 1 << 8, /* with the CPU time of runs, threads and processes */
    OFF_CPU = 1 << 9, /* the kinds of waits, and their totals */
    SPINNING = 1 << 10,
    SOURCES = 1 << 11, /* with waits and faults among them, and their totals */
};

static void finish_windows_forms(RecordLoader *loader)
{
    if (loader->profile->tells.system == SYSTEM_WINDOWS) {
        windows_trace_finish(loader->profile);
        stack_parts_join(loader->parts);
    }
}

static void finish_names(RecordLoader *loader)
{
    if (loader->profile->code.symbol_paths)
        late_names_add(loader->profile, loader->code, loader->profile->code.symbol_paths);
    code_loader_finish(loader->code);
}

static void finish_stints(RecordLoader *loader)
{
    wait_loader_finish(loader->waits);
}

static void finish_tasks(RecordLoader *loader)
{
    task_loader_finish(loader->tasks);
}

static void finish_faults(RecordLoader *loader)
{
    load_faults_finish(loader->profile, loader->files);
}

static void drop_inlined(Profile *profile)
{
    for (guint i = 0; profile->code.drops_inlined && i < profile->code.locations->len; i++) {
        struct location *location = profile_location(profile, i);
        location->first_frame += location->depth - 1;
        location->depth = 1;
    }
}

/* Each has one of the two functions. */
static const struct pass {
    unsigned needs, gives;
    void (*on_profile)(Profile *profile);
    void (*on_loader)(RecordLoader *loader);
} passes[] = {
    {0, FILE_FACTS | STACKS, .on_loader = finish_windows_forms},
    {STACKS, NAMES, .on_loader = finish_names},
    {FILE_FACTS | STACKS | NAMES, STACKS, profiling_work_mark},
    {FILE_FACTS, EXTENT, load_counters_finish},
    {EXTENT | STACKS, STINTS, .on_loader = finish_stints},
    {STINTS, TASKS, .on_loader = finish_tasks},
    {STACKS, FAULTS, .on_loader = finish_faults},
    {0, MARKS, load_marks_finish},
    {FILE_FACTS | EXTENT | STINTS, ACCOUNT, time_balance_settle},
    {NAMES | STINTS | ACCOUNT, OFF_CPU, off_cpu_settle},
    {FILE_FACTS | NAMES, SPINNING, spinning_settle},
    {EXTENT | ACCOUNT | OFF_CPU | FAULTS, SOURCES, load_sources_finish},
    {OFF_CPU | FAULTS | SPINNING, STACKS, interpreter_frames_fold},
    {OFF_CPU | SPINNING, NAMES, drop_inlined},
};

static void run_passes(RecordLoader *loader)
{
    unsigned whole = 0;
    for (const struct pass *pass = passes; pass < passes + G_N_ELEMENTS(passes); pass++) {
        g_assert((pass->needs & ~whole) == 0);
        if (pass->on_profile)
            pass->on_profile(loader->profile);
        else
            pass->on_loader(loader);
        whole |= pass->gives;
    }
}

static Profile *load_once(const char *path, const struct code_wishes *wishes,
                          GeneratedNames *generated, GError **error)
{
    g_autoptr(EtlReader) reader = etl_reader_open(path, error);
    if (!reader)
        return NULL;

    g_autoptr(Profile) profile = profile_new();
    profile->code.symbol_paths = wishes ? g_strdupv((char **)wishes->symbol_paths) : NULL;
    profile->code.keeps_interpreter = wishes && wishes->keeps_interpreter;
    profile->code.drops_inlined = wishes && wishes->drops_inlined;
    g_auto(RecordLoader) loader;
    record_loader_init(&loader, profile, generated);
    if (!record_loader_read(&loader, reader, error)) {
        g_prefix_error(error, "%s ", path);
        return NULL;
    }
    run_passes(&loader);
    return g_steal_pointer(&profile);
}

Profile *load_profile(const char *path, const struct code_wishes *wishes, GError **error)
{
    g_autoptr(GeneratedNames) generated = generated_names_new();
    Profile *profile = load_once(path, wishes, generated, error);
    if (!profile || !generated_names_have_reuse(generated))
        return profile;
    profile_free(profile);
    return load_once(path, wishes, generated, error);
}
