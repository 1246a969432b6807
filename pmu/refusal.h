/* Why perf_event_open() said no, and what mends it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "pmu/machine.h"
#include "pmu/target.h"

struct pmu_circumstances {
    int paranoid;
    bool in_container;
    bool is_root;
};

struct pmu_circumstances pmu_circumstances_now(void);

/* In brief, for a recording that has done without: the cause, and what to do. `failure` may be 0.
 */
char *pmu_refusal_clause(int failure, const struct pmu_circumstances *circumstances);
char *pmu_refusal_remedy(int failure, const struct pmu_circumstances *circumstances);

/* Sets a PMU_ERROR for the errno of an event that every kernel offers. */
void pmu_explain_failure(int failure, const struct pmu_circumstances *circumstances,
                         GError **error);

/* The same for the present circumstances. Returns false. */
bool pmu_fail(int failure, GError **error);

/* The same where our own events have opened, so that a refusal is about the target. */
bool pmu_fail_on_target(int failure, enum pmu_target_kind kind, pid_t pid, GError **error);

/* Why one event does not open where others do, as a clause. */
char *pmu_explain_missing(int failure, const struct pmu_machine *machine,
                          const struct pmu_event *event);

/* The same for one that opens once its :p is left out. */
char *pmu_explain_imprecise(const struct pmu_machine *machine, const struct pmu_event *event);
