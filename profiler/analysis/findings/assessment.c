#include "profiler/analysis/findings/assessment.h"

const char *const assessment_codes[] = {
    "no-samples",
    "unfinished",
    "damaged",
    "samples-lost",
    "records-lost",
    "throttled",
    "short-processes",
    "time-unexplained",
    "user-space-only",
    "kernel-only",
    "outside-counters",
    "few-samples",
    "round-rate",
    "rings-shrunk",
    "stacks-truncated",
    "thread-times-estimated",
    "stacks-broken",
    "stacks-32-bit",
    "symbols-missing",
    "java-approximate",
    "processes-outlived",
    "frame-pointers",
    "counter-dead",
    "counter-stopped",
    "pmu-starved",
    "ref-rate",
    "multiplexed",
    "counter-silent",
    "counter-samples-off",
    "counter-missing",
    "steal-time",
    "cgroup-throttled",
    "simulated",
    "counter-wrong",
    "refused",
    "single-run",
    "command-failed",
    "waited-for-cpu",
    "mixed-side",
    "meaning-differs",
    "scope-differs",
    "samples-stop",
    "spinning",
    "switching",
    "no-wakers",
    "waits-sampled",
    "waits-thinned",
    "waits-unseen",
    "still-blocked",
    "faults-thinned",
    "marks-dropped",
    "size-limit",
    "delayed",
    "window",
    "compact-switches",
    "children-left-out",
    "cut-short",
    "script-unnamed",
    "recorder-limit",
    "sources-disagree",
    "partial-periods",
    "slowdown",
    "detail-dropped",
    "inlines-missing",
    "ptrace-backend",
    "rights-withheld",
    "calls-cut",
    "children-unaccounted",
    "callers-lost",
    "event-unsampled",
    "parts-skipped",
    "core-types-apart",
    "idle-samples",
    "sources-differ",
    "no-times",
    "windows-missing",
    NULL,
};

const char *assessment_verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"good", "degraded", "bad"};
    return names[verdict];
}

const char *assessment_severity_name(enum verdict severity)
{
    return severity == VERDICT_GOOD ? "note" : assessment_verdict_name(severity);
}

static void finding_free(void *data)
{
    struct finding *finding = data;
    g_free(finding->message);
    g_free(finding->remedy);
    g_free(finding);
}

struct finding *assessment_add(Assessment *assessment, const char *code, double share,
                               const char *remedy, const char *format, ...)
{
    g_assert(g_strv_contains(assessment_codes, code));
    struct finding *finding = g_new(struct finding, 1);
    va_list arguments;
    va_start(arguments, format);
    *finding = (struct finding){
        .code = code,
        .share = share,
        .from = NO_TIME,
        .until = NO_TIME,
        .message = g_strdup_vprintf(format, arguments),
        .remedy = g_strdup(remedy),
        .allowed = assessment->allowed_codes &&
                   g_strv_contains((const char *const *)assessment->allowed_codes, code),
    };
    va_end(arguments);
    g_ptr_array_add(assessment->findings, finding);
    return finding;
}

double assessment_total_share(const Assessment *assessment, guint first)
{
    double total = 0;
    for (guint i = first; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        total += finding->allowed ? 0 : MAX(finding->share, 0);
    }
    return total;
}

static int gravest_first(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    return (int)b->severity - (int)a->severity;
}

Assessment *assessment_new(char *const *allowed_codes)
{
    Assessment *assessment = g_new0(Assessment, 1);
    assessment->findings = g_ptr_array_new_with_free_func(finding_free);
    assessment->allowed_codes = allowed_codes;
    return assessment;
}

void assessment_conclude(Assessment *assessment)
{
    g_ptr_array_sort(assessment->findings, gravest_first);
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        if (!finding->allowed)
            assessment->verdict = MAX(assessment->verdict, finding->severity);
    }
}

void assessment_free(Assessment *assessment)
{
    g_ptr_array_unref(assessment->findings);
    g_free(assessment);
}
