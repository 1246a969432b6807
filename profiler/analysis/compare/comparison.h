/*
 * Sets runs of one thing beside runs of another, perhaps from another CPU or another build.
 *
 * A difference is called a change only if the runs' own scatter cannot explain it, which takes two
 * runs a side. A ratio is given only between figures that mean the same.
 */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/model/series.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/view.h"

enum change {
    CHANGE_BASELINE,
    CHANGE_NOT_COMPARABLE,
    CHANGE_CANNOT_TELL, /* one run on a side */
    CHANGE_NOISE,
    CHANGE_LOWER,
    CHANGE_HIGHER,
};

struct compared_value {
    struct series runs; /* empty if the figure is unknown */
    const char *reason; /* why there is no value or no ratio */
    const char *scope;  /* values compare only if these are equal */
    enum change change;
    double ratio;        /* to the baseline; negative if there is none */
    double ratio_margin; /* half the width of its interval; negative if there is none */
};

struct compared_row {
    const char *name;
    enum unit unit;
    struct compared_value values[]; /* by side */
};

struct side {
    char *label; /* as the user gave it */
    GPtrArray *profiles;
    size_t runs;
    const char *cpu;
    bool simulated;
};

typedef struct comparison {
    GPtrArray *sides; /* the baseline first */
    GPtrArray *metrics,
        *functions; /* of struct compared_row; functions by the size of the change */
    Assessment *warnings;
    GStringChunk *text;
    const char *selection; /* in the words of the command line; NULL for whole runs */
    const struct choice *choice;
} Comparison;

void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Appends an empty row to `rows`. */
struct compared_row *comparison_add_row(Comparison *comparison, GPtrArray *rows, const char *name,
                                        enum unit unit);

/* Fills in each value's ratio and change. */
void comparison_judge(Comparison *comparison, struct compared_row *row, double confidence);

const struct compared_row *comparison_metric(const Comparison *comparison, const char *name);
/* Some trace could not see into the kernel, so that counts as one function in all. */
bool comparison_lumps_kernel(const Comparison *comparison);

const char *comparison_change_name(enum change change);

static inline struct side *comparison_side(const Comparison *comparison, size_t index)
{
    return comparison->sides->pdata[index];
}
