/* What the unit tests share. Each file defines one suite, which main.c lists. */
#pragma once

#include <CUnit/CUnit.h>

#include "profiler/analysis/findings/assessment.h"
#include "profiler/trace/kernel_records.h"

#define TEST(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

/* CUnit's own fatal assertions return, as far as a compiler can tell. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        bool holds = (condition);                                                                  \
        CU_assertImplementation(holds, __LINE__, #condition, __FILE__, "", CU_TRUE);               \
        g_assert(holds);                                                                           \
    } while (0)

/* Property tests try this many seeds, the same in every run. */
#define SEEDS 40

extern CU_TestInfo ring_tests[], perf_record_tests[], pmu_tests[], address_space_tests[],
    xpress_tests[], round_trip_tests[], tasks_tests[], namer_tests[], symbol_tests[],
    findings_tests[], query_tests[], filter_tests[], text_tests[], windows_tests[], event_tests[],
    x86_event_tests[], plan_tests[], counter_tests[], source_tests[];

/* A trace in a temporary file. Its clock starts at 0, and it has 4 CPUs. */
typedef struct scratch_trace {
    char *path;
    int fd;
    EtlWriter *writer;
} ScratchTrace;

/* Starts it like one of our recordings, with a sample period of 1 ms. */
ScratchTrace scratch_trace_begin(bool compress, bool kernel_sampled);
void scratch_trace_clear(ScratchTrace *trace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScratchTrace, scratch_trace_clear)

/* Finishes and loads it. */
Profile *scratch_trace_load(ScratchTrace *trace);

/* Process `pid` with its one thread. */
void scratch_trace_add_process(ScratchTrace *trace, uint32_t pid);

const struct finding *finding_with_code(const Assessment *assessment, const char *code);
