/* A file's code that a process has copied into anonymous memory at the same address, for huge
 * pages. */
#pragma once

#include "profiler/record/convert/modules.h"
#include "profiler/trace/address_space.h"

struct moving_process {
    const struct world *world;
    Modules *modules;
    const AddressSpace *space;
    uint32_t pid;
    const char *executable; /* may be NULL */
};

/* The part of an anonymous mapping that is still the code which was mapped there. False if none is.
 */
bool moved_code_find(const struct moving_process *process, const struct event_mapping *mmap,
                     struct mapping *part);

/*
 * For a process that moved it before we came: the mapping of the file that `mmap` has replaced. All
 * that is left of that is the mapping `before` it.
 */
bool moved_code_find_origin(const struct moving_process *process,
                            const struct event_mapping *before, const struct event_mapping *mmap,
                            struct event_mapping *origin);
