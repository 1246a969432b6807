#include "profiler/analysis/load/generated_regions.h"

#include "profiler/trace/address_space.h"

struct generated_regions {
    GHashTable *by_module;
};

GeneratedRegions *generated_regions_new(const Profile *profile)
{
    GeneratedRegions *regions = g_new(GeneratedRegions, 1);
    regions->by_module =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)address_space_free);
    for (guint i = 0; i < profile->tasks.images->len; i++) {
        const struct image *image = profile_image(profile, i);
        void *key = GUINT_TO_POINTER(image->module);
        if (profile_module(profile, image->module)->kind != FRAME_GENERATED)
            continue;
        if (!g_hash_table_contains(regions->by_module, key))
            g_hash_table_insert(regions->by_module, key, address_space_new());
        address_space_add(g_hash_table_lookup(regions->by_module, key),
                          &(struct mapping){image->file_offset, image->file_offset + image->size});
    }
    return regions;
}

void generated_regions_free(GeneratedRegions *regions)
{
    g_hash_table_unref(regions->by_module);
    g_free(regions);
}

uint64_t generated_regions_start(const GeneratedRegions *regions, const struct location *location)
{
    const AddressSpace *space =
        g_hash_table_lookup(regions->by_module, GUINT_TO_POINTER(location->module));
    const struct mapping *region = space ? address_space_find(space, location->offset) : NULL;
    return region ? region->start : location->offset;
}
