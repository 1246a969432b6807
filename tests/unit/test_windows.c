/* Joins the stacks of a trace that Windows wrote, and checks them against its published census. */
#include <jansson.h>
#include <unistd.h>

#include "profiler/analysis/load/load.h"
#include "tests/unit/unit.h"

static char *sample_path(const char *ending)
{
    return g_strconcat(g_getenv("TRUECYCLE_SAMPLES"), "/etl-samples/net.4.5.2.x64", ending, NULL);
}

static Profile *load_sample(void)
{
    g_autofree char *packed = sample_path(".etl.xz");
    g_autofree char *path = NULL;
    close(g_file_open_tmp("windows-XXXXXX.etl", &path, NULL));
    char *unpack[] = {"sh", "-c", "xz -dc \"$0\" > \"$1\"", packed, path, NULL};
    REQUIRE(
        g_spawn_sync(NULL, unpack, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));

    Profile *profile = load_profile(path, NULL, NULL);
    unlink(path);
    REQUIRE(profile);
    return profile;
}

static void stacks_in_parts_and_by_key_are_joined(void)
{
    g_autoptr(Profile) profile = load_sample();
    json_int_t with_stack = 0;
    json_int_t frames = 0;
    json_int_t deepest = 0;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        json_int_t depth = 0;
        for (uint32_t node = sample->has_stack ? sample->stack : 0; node; depth++)
            node = profile_stack(profile, node)->caller;
        with_stack += sample->has_stack;
        frames += depth;
        deepest = MAX(deepest, depth);
    }

    g_autofree char *path = sample_path(".expected.json");
    json_t *census = json_load_file(path, 0, NULL);
    const json_t *expected = json_object_get(census, "samples");
    REQUIRE(expected);
    CU_ASSERT_EQUAL(profile->sampling.samples->len,
                    json_integer_value(json_object_get(expected, "total")));
    CU_ASSERT_EQUAL(with_stack, json_integer_value(json_object_get(expected, "with_stack")));
    CU_ASSERT_EQUAL(frames, json_integer_value(json_object_get(expected, "frames")));
    CU_ASSERT_EQUAL(deepest, json_integer_value(json_object_get(expected, "deepest")));
    json_decref(census);
}

CU_TestInfo windows_tests[] = {
    TEST(stacks_in_parts_and_by_key_are_joined),
    CU_TEST_INFO_NULL,
};
