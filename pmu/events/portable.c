#include "pmu/events/portable.h"

#include <linux/perf_event.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

/*
 * Intel's names are here because libpfm4 rejects them for most CPUs, and for some gives codes that
 * the kernel does not know.
 */
const struct pmu_portable pmu_portables[] = {
    {"cycles",
     "cpu-cycles CPU_CLK_UNHALTED.CORE CPU_CLK_UNHALTED.THREAD TotalCycles UnhaltedCoreCycles "
     "UnhaltedCoreCyclesFixed",
     PMU_ROLE_CYCLES, HARDWARE(CPU_CYCLES), "core cycles, at the clock rate of the moment"},
    {"ref-cycles",
     "CPU_CLK_UNHALTED.REF CPU_CLK_UNHALTED.REF_TSC UnhaltedReferenceCycles "
     "UnhaltedReferenceCyclesFixed",
     PMU_ROLE_REF_CYCLES, HARDWARE(REF_CPU_CYCLES), "unhalted time, at the nominal clock rate"},
    {"instructions",
     "INST_RETIRED.ANY TotalIssues InstructionRetired InstructionsRetired InstructionsRetiredFixed",
     PMU_ROLE_INSTRUCTIONS, HARDWARE(INSTRUCTIONS), "instructions retired"},
    {"cache-references", "LLCReference", PMU_ROLE_CACHE_REFERENCES, HARDWARE(CACHE_REFERENCES),
     "accesses to the cache that the kernel chooses"},
    {"cache-misses", "CacheMisses LLCMisses", PMU_ROLE_CACHE_MISSES, HARDWARE(CACHE_MISSES),
     "misses in the cache that the kernel chooses"},
    {"branches", "branch-instructions BranchInstructions BranchInstructionRetired",
     PMU_ROLE_BRANCHES, HARDWARE(BRANCH_INSTRUCTIONS), "branches retired"},
    {"branch-misses", "BranchMispredictions BranchMispredictsRetired", PMU_ROLE_BRANCH_MISSES,
     HARDWARE(BRANCH_MISSES), "mispredicted branches retired"},
    {"bus-cycles", "", PMU_ROLE_BUS_CYCLES, HARDWARE(BUS_CYCLES), "unhalted time, by a slow clock"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", PMU_ROLE_NONE,
     HARDWARE(STALLED_CYCLES_FRONTEND), "cycles without instructions to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", PMU_ROLE_NONE,
     HARDWARE(STALLED_CYCLES_BACKEND), "cycles that wait for data or execution units"},
    {"L1-dcache-loads", "DcacheAccesses", PMU_ROLE_NONE, CACHE(L1D, READ, ACCESS),
     "loads from the L1 data cache"},
    {"L1-dcache-load-misses", "DcacheMisses", PMU_ROLE_NONE, CACHE(L1D, READ, MISS),
     "loads that miss the L1 data cache"},
    {"L1-dcache-stores", "", PMU_ROLE_NONE, CACHE(L1D, WRITE, ACCESS),
     "stores to the L1 data cache"},
    {"L1-icache-load-misses", "IcacheMisses", PMU_ROLE_NONE, CACHE(L1I, READ, MISS),
     "misses in the L1 instruction cache"},
    {"LLC-loads", "", PMU_ROLE_NONE, CACHE(LL, READ, ACCESS), "loads from the last-level cache"},
    {"LLC-load-misses", "", PMU_ROLE_NONE, CACHE(LL, READ, MISS),
     "loads that miss the last-level cache"},
    {"dTLB-load-misses", "", PMU_ROLE_NONE, CACHE(DTLB, READ, MISS), "loads that miss the TLB"},
    {"iTLB-load-misses", "", PMU_ROLE_NONE, CACHE(ITLB, READ, MISS), "fetches that miss the TLB"},
    {"task-clock", "cpu-clock timer TimerFixed", PMU_ROLE_CLOCK, SOFTWARE(TASK_CLOCK),
     "CPU time, in nanoseconds"},
    {"context-switches", "cs", PMU_ROLE_SWITCHES, SOFTWARE(CONTEXT_SWITCHES), "context switches"},
    {"cpu-migrations", "migrations", PMU_ROLE_NONE, SOFTWARE(CPU_MIGRATIONS),
     "moves to another CPU"},
    {"page-faults", "faults", PMU_ROLE_PAGE_FAULTS, SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", "", PMU_ROLE_NONE, SOFTWARE(PAGE_FAULTS_MIN),
     "page faults served from memory"},
    {"major-faults", "", PMU_ROLE_NONE, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that read a disk"},
    {0},
};

const char *pmu_role_name(enum pmu_role role)
{
    for (const struct pmu_portable *event = pmu_portables; role && event->name; event++)
        if (event->role == role)
            return event->name;
    return "";
}

enum pmu_role pmu_role_named(const char *name)
{
    const struct pmu_portable *event = pmu_portable_find(name);
    return event ? event->role : PMU_ROLE_NONE;
}

const struct pmu_portable *pmu_portable_find(const char *name)
{
    g_autofree char *wanted = g_strdelimit(g_strdup(name), ":", '.');
    for (const struct pmu_portable *event = pmu_portables; event->name; event++) {
        g_auto(GStrv) aliases = g_strsplit(event->aliases, " ", -1);
        bool found = g_ascii_strcasecmp(event->name, wanted) == 0;
        for (char **alias = aliases; *alias; alias++)
            found |= g_ascii_strcasecmp(*alias, wanted) == 0;
        if (found)
            return event;
    }
    return NULL;
}

const struct pmu_portable *pmu_portable_encoded(const struct pmu_encoding *encoding)
{
    for (const struct pmu_portable *event = pmu_portables; event->name; event++)
        if (event->type == encoding->type && event->config == encoding->config)
            return event;
    return NULL;
}

void pmu_portable_list_names(GPtrArray *names)
{
    for (const struct pmu_portable *event = pmu_portables; event->name; event++) {
        g_auto(GStrv) aliases = g_strsplit(event->aliases, " ", -1);
        g_ptr_array_add(names, g_strdup(event->name));
        for (char **alias = aliases; *alias; alias++)
            g_ptr_array_add(names, g_strdup(*alias));
    }
}
