/* The rules behind findings_assess(), one file to a subject. */
#pragma once

#include "base/readable.h"
#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/model/runtimes.h"

/* More than this share of the time missing, or of the stacks broken, degrades a trace. */
#define TOLERATED_SHARE 0.05

/* Fewer stacks or frames than this are not worth a finding. */
#define NOTABLE_STACK_SHARE 0.005

#define NO_BUILD_ID_REMEDY                                                                         \
    "A file only gives names if its build id matches. Record with `perf record --buildid-mmap`, "  \
    "which also works with -z and into a pipe."
#define NO_SUCH_BUILD_REMEDY                                                                       \
    "Give the recorded files with --symbol-path, unpack the output of `perf archive` in "          \
    "~/.debug, or set DEBUGINFOD_URLS."

static inline uint32_t index_of_largest(const uint64_t *values, guint count)
{
    uint32_t best = 0;
    for (guint i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

/* Its user has most likely not built it. */
static inline bool is_packaged(const struct profile_module *module)
{
    return (g_str_has_prefix(module->path, "/usr/") &&
            !g_str_has_prefix(module->path, "/usr/local/")) ||
           g_str_has_prefix(module->path, "/lib");
}

void findings_of_file(const Profile *profile, Assessment *assessment);
void findings_of_extent(const Profile *profile, Assessment *assessment);
void findings_of_ptrace(const Profile *profile, Assessment *assessment);
void findings_of_counters(const Profile *profile, Assessment *assessment);
void findings_of_placement(const Profile *profile, Assessment *assessment);
void findings_of_contention(const Profile *profile, Assessment *assessment);
void findings_of_perf(const Profile *profile, Assessment *assessment);
void findings_of_cost(const Profile *profile, Assessment *assessment);
void findings_of_time(const Profile *profile, Assessment *assessment);
void findings_of_stacks(const Profile *profile, Assessment *assessment);
void findings_of_names(const Profile *profile, Assessment *assessment);
/* Comes last, since it excuses the missing samples of a program that hardly ran. */
void findings_of_waits(const Profile *profile, Assessment *assessment);

/* Replaces the remedies that name options of ours. */
void findings_advise_perf(Assessment *assessment);
