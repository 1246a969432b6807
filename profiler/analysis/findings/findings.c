#include "profiler/analysis/findings/findings.h"

#include "profiler/analysis/findings/finding_rules.h"

Assessment *findings_assess(const Profile *profile, char *const *allowed_codes)
{
    Assessment *assessment = assessment_new(allowed_codes);
    findings_of_ptrace(profile, assessment);
    findings_of_file(profile, assessment);
    findings_of_extent(profile, assessment);
    if (!profile->tells.no_readings)
        findings_of_counters(profile, assessment);
    findings_of_placement(profile, assessment);
    findings_of_contention(profile, assessment);
    (profile->origin.recorder ? findings_of_perf : findings_of_time)(profile, assessment);
    findings_of_cost(profile, assessment);
    findings_of_stacks(profile, assessment);
    findings_of_names(profile, assessment);
    findings_of_waits(profile, assessment);
    if (profile->origin.recorder)
        findings_advise_perf(assessment);

    assessment_conclude(assessment);
    return assessment;
}
