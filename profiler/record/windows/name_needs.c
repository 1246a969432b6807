#include "profiler/record/windows/name_needs.h"

#include <unistd.h>

#include "base/order.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/recopy.h"
#include "profiler/trace/stack_words.h"

struct uses {
    GTree *addresses; /* with their samples */
    GArray *mappings; /* of struct meta_mapping */
    GArray *frames;   /* of the stack at hand */
    GHashTable *needs;
    uint64_t samples;
};

static void need(struct uses *uses, uint32_t module, uint64_t offset, size_t samples)
{
    GHashTable *offsets = g_hash_table_lookup(uses->needs, GUINT_TO_POINTER(module));
    if (!offsets)
        g_hash_table_insert(uses->needs, GUINT_TO_POINTER(module),
                            offsets = g_hash_table_new(NULL, NULL));
    void *key = GSIZE_TO_POINTER(offset);
    samples += GPOINTER_TO_SIZE(g_hash_table_lookup(offsets, key));
    g_hash_table_insert(offsets, key, GSIZE_TO_POINTER(samples));
}

static void see_address(struct uses *uses, uint64_t address, size_t samples)
{
    void *key = GSIZE_TO_POINTER(address);
    void *known = NULL;
    if (!g_tree_lookup_extended(uses->addresses, key, NULL, &known) || samples)
        g_tree_insert(uses->addresses, key, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(known) + samples));
    uses->samples += samples;
}

static void see_addresses(struct uses *uses, const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        see_address(uses, addresses[i], 0);
}

static void see_kernel_record(struct uses *uses, const struct etl_record *record)
{
    struct etl_sample sample;
    struct etl_stack stack;
    if ((record->hook == ETL_HOOK_TIMER_SAMPLE || record->hook == ETL_HOOK_COUNTER_SAMPLE) &&
        etl_parse_sample(record, &sample)) {
        see_address(uses, sample.address, 1);
    } else if (record->hook == ETL_HOOK_STACK && etl_parse_stack(record, &stack)) {
        uint64_t *frames = (uint64_t *)g_array_set_size(uses->frames, (guint)stack.depth)->data;
        etl_stack_frames(&stack, frames);
        see_addresses(uses, frames, stack.depth);
    }
}

static void see_meta(struct uses *uses, const struct meta *meta)
{
    if (meta->kind == META_MAPPING)
        g_array_append_vals(uses->mappings, &meta->mapping, 1);
    else if (meta->kind == META_BLOCKED)
        see_addresses(uses, meta->blocked.frames.items, meta->blocked.frames.count);
    else if (meta->kind == META_MARK)
        see_addresses(uses, meta->mark.frames.items, meta->mark.frames.count);
    else if (meta->kind == META_VARIABLE)
        need(uses, meta->variable.module, meta->variable.offset, 0);
}

/* A return address stands for the byte before it, and so may lie just behind the mapping. */
static void resolve(struct uses *uses, const struct meta_mapping *mapping)
{
    for (GTreeNode *node = g_tree_lower_bound(uses->addresses, GSIZE_TO_POINTER(mapping->start));
         node; node = g_tree_node_next(node)) {
        uint64_t distance = GPOINTER_TO_SIZE(g_tree_node_key(node)) - mapping->start;
        if (distance > mapping->size)
            return;
        need(uses, mapping->module, mapping->file_offset + distance,
             GPOINTER_TO_SIZE(g_tree_node_value(node)));
        need(uses, mapping->module, mapping->file_offset + distance - 1, 0);
    }
}

GHashTable *name_needs_read(int fd, uint64_t *samples, GError **error)
{
    g_autoptr(Recopy) from = recopy_open_fd(dup(fd), error);
    if (!from)
        return NULL;
    g_autoptr(GTree) addresses = g_tree_new(order_pointers);
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct meta_mapping));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint64_t));
    struct uses uses = {
        addresses, mappings, frames,
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
    while (recopy_next(from)) {
        if (from->meta)
            see_meta(&uses, from->meta);
        else if (from->record->kind == ETL_RECORD_KERNEL)
            see_kernel_record(&uses, from->record);
    }
    resolve(&uses, &(struct meta_mapping){0, KERNEL_MODULE_ID, KERNEL_BASE, ~KERNEL_BASE});
    for (guint i = 0; i < mappings->len; i++)
        resolve(&uses, &g_array_index(mappings, struct meta_mapping, i));
    *samples = uses.samples;
    return uses.needs;
}
