#include "unwind/eh_tables.h"

#include <dwarf.h>
#include <glib.h>

#include "base/bisect.h"
#include "unwind/rule.h"

/* Exported by libunwind for this very purpose, but declared in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                               unw_proc_info_t *info, int need_unwind_info, void *argument);

enum {
    INDEX_OFFSET = 12,
    ENTRY_BYTES = 8,
};

bool eh_tables_set_header(struct eh_tables *tables, struct eh_region header, uint64_t *frames)
{
    /* The one layout that linkers write. */
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (header.size < INDEX_OFFSET || memcmp(header.bytes, usual, sizeof(usual)) != 0)
        return false;

    int32_t frames_distance;
    uint32_t count;
    memcpy(&frames_distance, header.bytes + 4, 4);
    memcpy(&count, header.bytes + 8, 4);
    *tables = (struct eh_tables){.header = header, .function_count = count};
    *frames = header.address + 4 + (uint64_t)(int64_t)frames_distance;
    return count > 0 && count <= (header.size - INDEX_OFFSET) / ENTRY_BYTES;
}

static inline bool read_inside(const struct eh_region *region, uint64_t address, uint64_t *value)
{
    return stack_copy_read(&(struct stack_copy){region->address, region->bytes, region->size},
                           address, value);
}

/* libunwind reads aligned words, so the first and the last may reach beyond the region. */
static bool read_at_edge(const struct eh_region *region, uint64_t address, uint64_t *value)
{
    if (address + sizeof(*value) <= region->address || address >= region->address + region->size)
        return false;
    size_t lead = address < region->address ? region->address - address : 0;
    size_t offset = address + lead - region->address;
    memcpy((uint8_t *)value + lead, region->bytes + offset,
           MIN(sizeof(*value) - lead, region->size - offset));
    return true;
}

bool eh_tables_read(const struct eh_tables *tables, uint64_t address, uint64_t *value)
{
    if (read_inside(&tables->frames, address, value) ||
        read_inside(&tables->header, address, value))
        return true;
    *value = 0;
    bool in_header = read_at_edge(&tables->header, address, value);
    return read_at_edge(&tables->frames, address, value) || in_header;
}

static uint64_t start_of_entry(const struct eh_tables *tables, size_t index)
{
    int32_t distance;
    memcpy(&distance, tables->header.bytes + INDEX_OFFSET + index * ENTRY_BYTES, sizeof(distance));
    return tables->header.address + (uint64_t)(int64_t)distance;
}

static size_t entries_up_to(const struct eh_tables *tables, uint64_t address)
{
    return BISECT(i, tables->function_count, start_of_entry(tables, i) <= address);
}

bool eh_tables_function_start(const struct eh_tables *tables, uint64_t address, uint64_t *start)
{
    size_t count = entries_up_to(tables, address);
    if (count > 0)
        *start = start_of_entry(tables, count - 1);
    return count > 0;
}

int eh_tables_search(const struct eh_tables *tables, uint64_t bias, unw_addr_space_t space,
                     uint64_t address, unw_proc_info_t *info, int need_unwind_info, void *argument)
{
    unw_dyn_info_t table = {
        .start_ip = address,
        .end_ip = address + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = tables->header.address + bias,
                  .table_data = tables->header.address + INDEX_OFFSET + bias,
                  .table_len = tables->function_count * ENTRY_BYTES / sizeof(unw_word_t)},
    };
    int status = search_unwind_table(space, address, &table, info, need_unwind_info, argument);
    /* On UNW_ENOINFO libunwind would go on to guess. */
    return status == -UNW_ENOINFO ? -UNW_ESTOPUNWIND : status;
}
