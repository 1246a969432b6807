/*
 * An event as the user asked for it, resolved to what the kernel needs.
 *
 * Its role says what it stands for in derived metrics, whatever its name or encoding. A role is
 * written as the portable name of its usual event.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define PMU_MAX_EVENTS 64
#define PMU_MAX_CORE_TYPES 4
#define PMU_MAX_PERIOD INT32_MAX /* what ETL can hold */

enum pmu_role {
    PMU_ROLE_NONE,
    PMU_ROLE_CYCLES,
    PMU_ROLE_REF_CYCLES,
    PMU_ROLE_INSTRUCTIONS,
    PMU_ROLE_CACHE_REFERENCES,
    PMU_ROLE_CACHE_MISSES,
    PMU_ROLE_BRANCHES,
    PMU_ROLE_BRANCH_MISSES,
    PMU_ROLE_BUS_CYCLES,
    PMU_ROLE_CLOCK,
    PMU_ROLE_SWITCHES,
    PMU_ROLE_PAGE_FAULTS,
    PMU_ROLE_COUNT,
};

/*
 * A core has a few slots in each cycle, and each can take one operation. An event with one of these
 * parts says what became of them. The numbers are in the file.
 */
enum pmu_slot_part {
    PMU_SLOTS_NONE,
    PMU_SLOTS_ALL,
    PMU_SLOTS_RETIRED,
    PMU_SLOTS_ISSUED,   /* retired, or thrown away */
    PMU_SLOTS_RECOVERY, /* idle after a wrong guess */
    PMU_SLOTS_BAD_SPECULATION,
    PMU_SLOTS_FRONTEND,
    PMU_SLOTS_BACKEND,
    PMU_SLOT_PART_COUNT,
};

struct pmu_encoding {
    uint32_t type;
    uint64_t config, config1, config2;
};

enum pmu_choice {
    PMU_UNSAID,
    PMU_YES,
    PMU_NO,
};

struct pmu_event {
    char name[128]; /* as typed, with :u or :k but no other modifier */
    enum pmu_role role;
    struct pmu_encoding encoding;
    bool one_core_type; /* of a hybrid CPU */
    unsigned core_type; /* then its index */
    bool user, kernel;  /* neither: whatever is permitted */
    uint8_t precise;
    uint64_t period; /* 0: the default */
    enum pmu_choice stacks;
    unsigned group;      /* 0: none. Members are neighbours, and the first leads */
    bool optional;       /* a default, whose absence is a note */
    const char *lacking; /* why it is not worth trying, or NULL */
    enum pmu_slot_part slot_part;
    uint32_t slots_each; /* that one count stands for */
};

/* "" for PMU_ROLE_NONE. */
const char *pmu_role_name(enum pmu_role role);
enum pmu_role pmu_role_named(const char *name);

/* Cycles and instructions cannot stand still while a thread runs, so 0 means a fault. */
static inline bool pmu_role_always_counts(enum pmu_role role)
{
    return role >= PMU_ROLE_CYCLES && role <= PMU_ROLE_INSTRUCTIONS;
}

/* The kernel counts such an event by itself, so its 0 is a real one. */
static inline bool pmu_type_is_software(uint32_t type)
{
    return type == PERF_TYPE_SOFTWARE;
}
