/*
 * Can this trace be trusted? Each finding says what happened, how much it affects and what to do.
 * Its code is stable, and a heading in docs/troubleshooting.md.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

#define NO_SHARE (-1.0)

enum verdict {
    VERDICT_GOOD, /* as a finding's severity: a note */
    VERDICT_DEGRADED,
    VERDICT_BAD,
};

struct finding {
    const char *code;
    enum verdict severity;
    double share; /* of the CPU time, stacks or frames, as the message says; else negative */
    uint64_t from, until; /* when it happened, or NO_TIME */
    char *message, *remedy;
    bool allowed;
};

typedef struct assessment {
    enum verdict verdict;
    GPtrArray *findings;    /* the gravest first */
    double complete_stacks; /* negative if there are none to judge */
    double named_frames;    /* likewise */
    double named_time;      /* of the CPU time, whose own function has a name; likewise */
    char *const *allowed_codes;
} Assessment;

/* An empty one. Findings whose code is in `allowed_codes`, which may be NULL, do not count in the
 * verdict. */
Assessment *assessment_new(char *const *allowed_codes);

/* Adds a note. The caller may then raise its severity. */
G_GNUC_PRINTF(5, 6)
struct finding *assessment_add(Assessment *assessment, const char *code, double share,
                               const char *remedy, const char *format, ...);

/* The sum of the shares of the findings from `first` on, but for the allowed ones. */
double assessment_total_share(const Assessment *assessment, guint first);

/* Orders the findings, and gives the verdict. */
void assessment_conclude(Assessment *assessment);

void assessment_free(Assessment *assessment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assessment, assessment_free)

const char *assessment_verdict_name(enum verdict verdict);
const char *assessment_severity_name(enum verdict severity);

/* All the codes there are, and then NULL. */
extern const char *const assessment_codes[];
