#include "profiler/record/convert/kernel_parts.h"

static void map(struct kernel_parts *parts, const struct module *module, uint64_t start,
                uint64_t size)
{
    address_space_add(parts->space,
                      &(struct mapping){start, start + size, start - KERNEL_BASE, module->id});
    meta_write(parts->writer, 0,
               &(struct meta){META_MAPPING, .mapping = {KERNEL_PID, module->id, start, size,
                                                        start - KERNEL_BASE}});
}

void kernel_parts_init(struct kernel_parts *parts, EtlWriter *writer, Modules *modules,
                       const struct world *world)
{
    *parts = (struct kernel_parts){writer, modules, address_space_new()};
    if (!world->is_live)
        map(parts, modules_add_unknown_kernel(modules), KERNEL_BASE, UINT64_MAX - KERNEL_BASE);
}

void kernel_parts_clear(struct kernel_parts *parts)
{
    address_space_free(parts->space);
}

void kernel_parts_add(struct kernel_parts *parts, const struct event_mapping *part)
{
    map(parts, modules_add_kernel_part(parts->modules, part), part->start, part->size);
}

const struct module *kernel_parts_find(const struct kernel_parts *parts, uint64_t address)
{
    const struct mapping *mapping = address_space_find(parts->space, address);
    return modules_get(parts->modules, mapping ? mapping->module : KERNEL_MODULE_ID);
}
