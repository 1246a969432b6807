/*
 * The executable mappings of one process, as Mapping records define them for writer and reader.
 *
 * Mappings are sorted and never overlap. The kernel does not report munmap, so a mapping lasts
 * until another is laid over it; the parts left on either side survive.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mapping {
    uint64_t start, end;
    uint64_t file_offset; /* of `start` */
    uint32_t module;
    bool in_trace; /* for the recorder: a Mapping record has been written for this process */
};

typedef struct address_space AddressSpace;

AddressSpace *address_space_new(void);

/* The same mappings, none of them `in_trace`. */
AddressSpace *address_space_copy(const AddressSpace *space);
void address_space_free(AddressSpace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressSpace, address_space_free)

/* Whether adding this mapping would give some mapped address another meaning. */
bool address_space_conflicts(const AddressSpace *space, const struct mapping *mapping);

/* An empty mapping is ignored. */
void address_space_add(AddressSpace *space, const struct mapping *mapping);

void address_space_remove_module(AddressSpace *space, uint32_t module);

/* Valid until the next change. NULL if nothing is mapped there. */
struct mapping *address_space_find(const AddressSpace *space, uint64_t address);

/* The last mapping that starts at or below the address, or NULL. */
const struct mapping *address_space_below(const AddressSpace *space, uint64_t address);

/* Its mappings in order, and then NULL. */
const struct mapping *address_space_at(const AddressSpace *space, size_t index);

static inline uint64_t mapping_file_offset(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->file_offset;
}
