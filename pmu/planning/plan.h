/*
 * What will be programmed: the events that this machine really opens, with their scope, their
 * period, and whether they all fit its counters at once.
 *
 * Every event is tried before a command starts. A default that is missing keeps its place in the
 * plan, with the reason; one that the user asked for fails the plan.
 */
#pragma once

#include "pmu/backend.h"
#include "pmu/events/tracepoint.h"

struct pmu_planned {
    struct pmu_event event; /* with `user`, `kernel`, `period` and `stacks` all decided */
    int fixed_counter;      /* -1 if it needs a general one, or none */
    bool takes_turns;       /* more events than counters: the kernel multiplexes */
    bool pinned;            /* its group keeps its counters, and the others take what is left */
    unsigned core_types;    /* a bit for each type of core on which it counts */
    struct pmu_encoding on_core[PMU_MAX_CORE_TYPES];
    char *meaning;
    char *problem; /* why it is missing; NULL if it opens */
};

struct pmu_plan_request {
    const GArray *events;     /* of struct pmu_event */
    uint64_t timer_period_ns; /* 0: count, and do not sample */
    bool timer_stacks;
    bool event_stacks; /* for events that do not say */
    bool waits, faults;
    bool fixed_rate;     /* the timer is never sped up for short tasks */
    bool is_rate_chosen; /* by the user */
    bool reads_runtimes; /* for the functions of Python, Java and JavaScript */
    bool keeps_code;     /* of hot functions */
    bool is_continuous;  /* as on a fleet: processes have their cgroups, and the recorder wakes less
                            often */
};

typedef struct pmu_plan {
    const struct pmu_backend *backend;
    uint64_t timer_period_ns;
    bool timer_stacks, any_stacks;
    bool may_be_brisk;
    bool kernel_permitted;
    bool waits, faults;
    struct pmu_waking waking; /* with `waits` */
    bool is_rate_chosen, reads_runtimes, keeps_code, is_continuous;
    char *refusal; /* these two are for the ptrace backend, as in struct meta_recording */
    char *enabling;
    unsigned general_needed;
    size_t count;
    struct pmu_planned events[PMU_MAX_EVENTS];
} PmuPlan;

PmuPlan *pmu_plan_new(const struct pmu_backend *backend, const struct pmu_plan_request *request,
                      GError **error);

/*
 * For the ptrace backend, which has a timer and the kernel's accounts. `refusal` is the errno with
 * which perf_event was refused, or 0.
 */
PmuPlan *pmu_plan_for_ptrace(const struct pmu_backend *backend,
                             const struct pmu_plan_request *request, int refusal, GError **error);

/* The errno with which the system refuses all use of perf_event, or 0. */
int pmu_plan_refusal(const struct pmu_backend *backend);

void pmu_plan_free(PmuPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmuPlan, pmu_plan_free)

/* When counting starts. */
enum pmu_start {
    PMU_START_AT_EXEC,
    PMU_START_NOW,
    PMU_START_WHEN_TOLD,
};

/* A software event that follows its task's children, in as much scope as is permitted. */
struct perf_event_attr pmu_plan_software_attr(const PmuPlan *plan, uint64_t config,
                                              enum pmu_start start);

void pmu_attr_add_stacks(struct perf_event_attr *attr);

/* False if the event is missing, or does not exist on that core PMU. */
bool pmu_plan_attr(const PmuPlan *plan, size_t index, unsigned core, enum pmu_start start,
                   struct perf_event_attr *attr);

/* The index of the event that leads this one's group on that type of core. It may be its own. */
size_t pmu_plan_leader(const PmuPlan *plan, size_t index, unsigned core);

/* Whether it, or its group, needs a core's counter, and so must be opened for each type of core. */
bool pmu_plan_is_per_core(const PmuPlan *plan, size_t index);
