#include "profiler/trace/address_space.h"
#include "tests/unit/unit.h"

enum {
    ADDRESSES = 96
};

/* The model: what each single address means. */
struct meaning {
    uint32_t module;
    uint64_t file_offset;
};

static bool add_to_model(struct meaning *model, const struct mapping *mapping)
{
    bool changed = false;
    for (uint64_t address = mapping->start; address < mapping->end; address++) {
        struct meaning now = {mapping->module, mapping_file_offset(mapping, address)};
        changed |= model[address].module && (model[address].module != now.module ||
                                             model[address].file_offset != now.file_offset);
        model[address] = now;
    }
    return changed;
}

static void expect_model(const AddressSpace *space, const struct meaning *model)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct mapping *found = address_space_find(space, address);
        CU_ASSERT_EQUAL(found ? found->module : 0, model[address].module);
        CU_ASSERT_EQUAL(found ? mapping_file_offset(found, address) : 0,
                        model[address].file_offset);
    }
}

static void random_overlays_match_a_model(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(AddressSpace) space = address_space_new();
        struct meaning model[ADDRESSES] = {0};

        for (int step = 0; step < 60; step++) {
            uint64_t start = (uint64_t)g_rand_int_range(random, 0, ADDRESSES);
            uint64_t end = start + (uint64_t)g_rand_int_range(random, 1, 24);
            struct mapping mapping = {start, MIN(end, ADDRESSES), start + g_rand_int(random) % 2,
                                      1 + g_rand_int(random) % 2, false};
            CU_ASSERT_EQUAL(address_space_conflicts(space, &mapping),
                            add_to_model(model, &mapping));
            address_space_add(space, &mapping);
            expect_model(space, model);
        }
    }
}

static void a_copy_is_independent_and_not_yet_in_the_trace(void)
{
    g_autoptr(AddressSpace) parent = address_space_new();
    address_space_add(parent, &(struct mapping){10, 20, 0, 1, true});
    g_autoptr(AddressSpace) child = address_space_copy(parent);
    address_space_add(parent, &(struct mapping){10, 20, 0, 2, true});

    const struct mapping *inherited = address_space_find(child, 15);
    REQUIRE(inherited);
    CU_ASSERT(inherited->module == 1 && !inherited->in_trace);
}

CU_TestInfo address_space_tests[] = {
    TEST(random_overlays_match_a_model),
    TEST(a_copy_is_independent_and_not_yet_in_the_trace),
    CU_TEST_INFO_NULL,
};
