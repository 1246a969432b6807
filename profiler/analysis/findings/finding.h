/* The checks behind assess(), one file to a subject, and how they add their findings. */
#pragma once

#include "base/readable.h"
#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/model/runtime.h"

#define NO_SHARE (-1.0)

/* More than this share of the time missing, or of the stacks broken, degrades a trace. */
#define TOLERATED_SHARE 0.05

/* Fewer stacks or frames than this are not worth a finding. */
#define NOTABLE_STACK_SHARE 0.005

/* Adds a note. The caller may then raise its severity. */
G_GNUC_PRINTF(5, 6)
struct finding *finding_add(Assessment *assessment, const char *code, double share,
                            const char *remedy, const char *format, ...);

/* The sum of the shares of the findings from `first` on, but for the allowed ones. */
double findings_total_share(const Assessment *assessment, guint first);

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

void assess_file(const Profile *profile, Assessment *assessment);
void assess_extent(const Profile *profile, Assessment *assessment);
void assess_counters(const Profile *profile, Assessment *assessment);
void assess_time(const Profile *profile, Assessment *assessment);
void assess_stacks(const Profile *profile, Assessment *assessment);
void assess_names(const Profile *profile, Assessment *assessment);
/* Comes last, since it excuses the missing samples of a program that hardly ran. */
void assess_waits(const Profile *profile, Assessment *assessment);
