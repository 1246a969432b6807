/* Runs the unit tests, and prints a TAP line for each. */
#include <CUnit/TestRun.h>
#include <stdio.h>

#include "tests/unit/unit.h"

static bool run_test(CU_pSuite suite, CU_pTest test, unsigned number, const char *skip_reason)
{
    bool passed = true;
    if (!skip_reason) {
        CU_run_test(suite, test);
        passed = CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
    }
    printf("%sok %u %s: %s%s%s\n", passed ? "" : "not ", number, suite->pName, test->pName,
           skip_reason ? " # skip " : "", skip_reason ? skip_reason : "");

    CU_pFailureRecord failure = passed ? NULL : CU_get_failure_list();
    for (int shown = 0; failure && shown < 10; failure = failure->pNext, shown++)
        printf("# %s:%u: %s\n", failure->strFileName, failure->uiLineNumber, failure->strCondition);
    (void)fflush(stdout);
    return passed;
}

static const char *reason_to_skip(const char *suite)
{
    const char *samples = g_getenv("TRUECYCLE_SAMPLES");
    if (g_str_equal(suite, "windows") && !(samples && *samples))
        return "TRUECYCLE_SAMPLES is not set";
#ifndef __x86_64__
    if (g_str_equal(suite, "x86 events"))
        return "needs libpfm4's x86 tables";
#endif
    return NULL;
}

int main(void)
{
    CU_SuiteInfo suites[] = {
        {"ring", .pTests = ring_tests},         {"perf records", .pTests = perf_record_tests},
        {"pmu", .pTests = pmu_tests},           {"events", .pTests = event_tests},
        {"plan", .pTests = plan_tests},         {"x86 events", .pTests = x86_event_tests},
        {"counters", .pTests = counter_tests},  {"address space", .pTests = address_space_tests},
        {"xpress", .pTests = xpress_tests},     {"round trip", .pTests = round_trip_tests},
        {"tasks", .pTests = tasks_tests},       {"a made-up source", .pTests = source_tests},
        {"namer", .pTests = namer_tests},       {"symbols", .pTests = symbol_tests},
        {"findings", .pTests = findings_tests}, {"query", .pTests = query_tests},
        {"filter", .pTests = filter_tests},     {"text", .pTests = text_tests},
        {"windows", .pTests = windows_tests},   CU_SUITE_INFO_NULL,
    };
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 1;

    unsigned number = 0;
    bool passed = true;
    for (CU_pSuite suite = CU_get_registry()->pSuite; suite; suite = suite->pNext) {
        for (CU_pTest test = suite->pTest; test; test = test->pNext)
            passed &= run_test(suite, test, ++number, reason_to_skip(suite->pName));
    }
    printf("1..%u\n", number);
    CU_cleanup_registry();
    return !passed;
}
