#include <errno.h>

#include "pmu/refusal.h"
#include "pmu/sampling/sampler.h"
#include "tests/unit/unit.h"

static char *explain(int failure, struct pmu_circumstances circumstances)
{
    g_autoptr(GError) error = NULL;
    pmu_explain_failure(failure, &circumstances, &error);
    return g_strdup(error->message);
}

static void a_paranoid_kernel_is_named_with_its_value_and_the_remedy(void)
{
    g_autofree char *debian = explain(EACCES, (struct pmu_circumstances){.paranoid = 3});
    g_autofree char *ubuntu = explain(EACCES, (struct pmu_circumstances){.paranoid = 4});
    CU_ASSERT(strstr(debian, "kernel.perf_event_paranoid is 3") != NULL);
    CU_ASSERT(strstr(ubuntu, "kernel.perf_event_paranoid is 4") != NULL);
    CU_ASSERT(strstr(ubuntu, "sudo sysctl kernel.perf_event_paranoid=2") != NULL);
    CU_ASSERT_PTR_NULL(strstr(ubuntu, "docker"));
}

static void a_container_gets_the_docker_flags_and_the_way_from_the_host(void)
{
    g_autofree char *text = explain(EPERM, (struct pmu_circumstances){2, true, true});
    g_autofree char *on_ubuntu = explain(EACCES, (struct pmu_circumstances){4, true, true});
    CU_ASSERT(strstr(text, "docker run --cap-add PERFMON ...") != NULL);
    CU_ASSERT(strstr(text, "sudo truecycle record -p ") != NULL);
    CU_ASSERT_PTR_NULL(strstr(text, "sysctl"));
    CU_ASSERT(strstr(on_ubuntu, "--cap-add SYS_ADMIN") && strstr(on_ubuntu, "on the host"));
}

static void cpu_lists_can_have_holes(void)
{
    g_autoptr(GArray) cpus = pmu_cpu_list_parse("0-2,5,8-9");
    const int expected[] = {0, 1, 2, 5, 8, 9};
    REQUIRE(cpus->len == G_N_ELEMENTS(expected));
    CU_ASSERT_EQUAL(memcmp(cpus->data, expected, sizeof(expected)), 0);
}

static void rings_stay_within_their_budget(void)
{
    CU_ASSERT_EQUAL(pmu_wanted_ring_bytes(2, true), 4 << 20);
    CU_ASSERT_EQUAL(pmu_wanted_ring_bytes(64, true), 4 << 20);
    CU_ASSERT_EQUAL(pmu_wanted_ring_bytes(256, true), 1 << 20);
    CU_ASSERT_EQUAL(pmu_wanted_ring_bytes(2, false), 512 << 10);
}

CU_TestInfo pmu_tests[] = {
    TEST(a_paranoid_kernel_is_named_with_its_value_and_the_remedy),
    TEST(a_container_gets_the_docker_flags_and_the_way_from_the_host),
    TEST(cpu_lists_can_have_holes),
    TEST(rings_stay_within_their_budget),
    CU_TEST_INFO_NULL,
};
