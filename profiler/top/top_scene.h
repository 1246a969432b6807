/* What `top` shows of the last seconds: the user's choices, and the rows that follow from them. */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/query/table.h"

enum top_page {
    TOP_FUNCTIONS,
    TOP_PROCESSES,
    TOP_CALLERS,
};

/* Starts zeroed. */
typedef struct top_choices {
    enum top_page page;
    bool sorts_by_total;
    uint32_t pid;  /* of the chosen process */
    char *process; /* its name; NULL if all are shown */
    char *search;  /* NULL: none */
    GPtrArray
        *trail; /* the functions whose callers were opened, the last one on top; may be NULL */
} TopChoices;

void top_choices_clear(TopChoices *choices);

struct top_row {
    char *figures; /* aligned under the scene's `heading` */
    char *name;    /* as in the trace, like the next */
    char *module;
    int64_t pid; /* on the page of processes; -1 stands for all */
};

typedef struct top_scene {
    char *title;   /* what the page is, and what narrows it */
    char *summary; /* the stretch and its CPU time */
    char *heading;
    const char *name_heading, *module_heading;
    GArray *rows;
} TopScene;

TopScene *top_scene_new(const Profile *profile, const TopChoices *choices);
void top_scene_free(TopScene *scene);
