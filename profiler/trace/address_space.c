#include "profiler/trace/address_space.h"

#include "base/bisect.h"

struct address_space {
    GArray *mappings;
};

static struct mapping *mapping_at(const AddressSpace *space, guint index)
{
    return &g_array_index(space->mappings, struct mapping, index);
}

AddressSpace *address_space_new(void)
{
    AddressSpace *space = g_new(AddressSpace, 1);
    space->mappings = g_array_new(false, false, sizeof(struct mapping));
    return space;
}

AddressSpace *address_space_copy(const AddressSpace *space)
{
    AddressSpace *copy = address_space_new();
    g_array_append_vals(copy->mappings, space->mappings->data, space->mappings->len);
    for (guint i = 0; i < copy->mappings->len; i++)
        mapping_at(copy, i)->in_trace = false;
    return copy;
}

void address_space_free(AddressSpace *space)
{
    g_array_unref(space->mappings);
    g_free(space);
}

static guint first_ending_after(const AddressSpace *space, uint64_t address)
{
    return (guint)BISECT(i, space->mappings->len, mapping_at(space, (guint)i)->end <= address);
}

static bool starts_before(const AddressSpace *space, guint index, uint64_t address)
{
    return index < space->mappings->len && mapping_at(space, index)->start < address;
}

bool address_space_conflicts(const AddressSpace *space, const struct mapping *mapping)
{
    guint index = first_ending_after(space, mapping->start);
    for (; starts_before(space, index, mapping->end); index++) {
        const struct mapping *old = mapping_at(space, index);
        if (old->module != mapping->module ||
            mapping_file_offset(old, mapping->start) != mapping->file_offset)
            return true;
    }
    return false;
}

void address_space_add(AddressSpace *space, const struct mapping *mapping)
{
    if (mapping->end <= mapping->start)
        return;

    guint first = first_ending_after(space, mapping->start);
    guint past = first;
    while (starts_before(space, past, mapping->end))
        past++;

    struct mapping pieces[3];
    guint count = 0;
    if (past > first && mapping_at(space, first)->start < mapping->start) {
        pieces[count] = *mapping_at(space, first);
        pieces[count++].end = mapping->start;
    }
    pieces[count++] = *mapping;
    if (past > first && mapping_at(space, past - 1)->end > mapping->end) {
        pieces[count] = *mapping_at(space, past - 1);
        pieces[count].file_offset = mapping_file_offset(&pieces[count], mapping->end);
        pieces[count++].start = mapping->end;
    }
    if (past > first)
        g_array_remove_range(space->mappings, first, past - first);
    g_array_insert_vals(space->mappings, first, pieces, count);
}

void address_space_remove_module(AddressSpace *space, uint32_t module)
{
    for (guint i = space->mappings->len; i-- > 0;)
        if (mapping_at(space, i)->module == module)
            g_array_remove_index(space->mappings, i);
}

struct mapping *address_space_find(const AddressSpace *space, uint64_t address)
{
    guint index = first_ending_after(space, address);
    if (index == space->mappings->len || mapping_at(space, index)->start > address)
        return NULL;
    return mapping_at(space, index);
}

const struct mapping *address_space_below(const AddressSpace *space, uint64_t address)
{
    guint index = first_ending_after(space, address);
    const struct mapping *next = address_space_at(space, index);
    if (next && next->start <= address)
        return next;
    return index > 0 ? mapping_at(space, index - 1) : NULL;
}

const struct mapping *address_space_at(const AddressSpace *space, size_t index)
{
    return index < space->mappings->len ? mapping_at(space, (guint)index) : NULL;
}
