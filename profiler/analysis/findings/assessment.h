/*
 * Can this trace be trusted? Each finding says what happened, how much it affects and what to do.
 * Its code is stable, and a heading in docs/troubleshooting.md.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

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

/* Findings whose code is in `allowed_codes`, which may be NULL, do not count in the verdict. */
Assessment *assess(const Profile *profile, char *const *allowed_codes);

/* For those who add findings of their own: an empty one, and then its order and verdict. */
Assessment *assessment_new(char *const *allowed_codes);
void assessment_conclude(Assessment *assessment);

void assessment_free(Assessment *assessment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assessment, assessment_free)

const char *verdict_name(enum verdict verdict);
const char *severity_name(enum verdict severity);

/* All the codes there are, and then NULL. */
extern const char *const finding_codes[];
