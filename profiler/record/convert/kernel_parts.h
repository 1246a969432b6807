/*
 * Which module a kernel address belongs to. For the running kernel that is always the one module.
 * Another recording tells where the kernel proper and its loadable modules lay.
 */
#pragma once

#include "profiler/record/convert/modules.h"
#include "profiler/trace/address_space.h"

struct kernel_parts {
    EtlWriter *writer;
    Modules *modules;
    AddressSpace *space;
};

void kernel_parts_init(struct kernel_parts *parts, EtlWriter *writer, Modules *modules,
                       const struct world *world);
void kernel_parts_clear(struct kernel_parts *parts);

void kernel_parts_add(struct kernel_parts *parts, const struct event_mapping *part);

/* In any of them, the address less KERNEL_BASE is the offset. */
const struct module *kernel_parts_find(const struct kernel_parts *parts, uint64_t address);
