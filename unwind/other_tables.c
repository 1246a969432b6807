#include "unwind/other_tables.h"

#include "binary/loose_dwarf.h"
#include "binary/sections.h"
#include "unwind/eh_tables.h"
#include "unwind/libdw_rule.h"
#include "unwind/memory_cap.h"

enum {
    /* Without an index, libdw keeps about 80 bytes for each function that it passes. */
    MOST_LIBDW_BYTES = 64 << 20
};

struct other_tables {
    const struct unwind_file *file;
    bool has_opened_own, has_opened_separate;
    Dwarf_CFI *eh_frame;
    Dwarf *own, *separate;
    uint64_t bytes_left;
};

OtherTables *other_tables_new(const struct unwind_file *file)
{
    OtherTables *tables = g_new(OtherTables, 1);
    *tables = (OtherTables){file, .bytes_left = MOST_LIBDW_BYTES};
    return tables;
}

void other_tables_free(OtherTables *tables)
{
    if (tables->eh_frame)
        dwarf_cfi_end(tables->eh_frame);
    loose_dwarf_close(tables->own);
    loose_dwarf_close(tables->separate);
    g_free(tables);
}

/* libdw loads every debug section of a file, so it is given this one alone. Takes `contents`. */
static Dwarf *open_debug_frame(const OtherTables *tables, GBytes *contents)
{
    g_autoptr(GBytes) bytes = contents;
    if (!bytes)
        return NULL;
    struct loose_section section = {".debug_frame",
                                    {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)}};
    return loose_dwarf_open(tables->file->elf, &section, 1);
}

static bool learn(OtherTables *tables, Dwarf_CFI *cfi, uint64_t address, struct rule *rule)
{
    return cfi && libdw_rule_learn(cfi, address, gelf_getclass(tables->file->elf) == ELFCLASS32,
                                   &tables->bytes_left, rule);
}

bool other_tables_own_rule(OtherTables *tables, uint64_t address, struct rule *rule)
{
    if (!tables->has_opened_own) {
        struct memory_cap cap = memory_cap_set(MOST_TABLE_BYTES);
        tables->eh_frame = dwarf_getcfi_elf(tables->file->elf);
        memory_cap_lift(cap);
        tables->own = open_debug_frame(
            tables, sections_read(tables->file->elf, ".debug_frame", MOST_TABLE_BYTES));
    }
    tables->has_opened_own = true;
    return learn(tables, tables->eh_frame, address, rule) ||
           learn(tables, dwarf_getcfi(tables->own), address, rule);
}

bool other_tables_separate_rule(OtherTables *tables, uint64_t address, struct rule *rule)
{
    const struct unwind_file *file = tables->file;
    if (!tables->has_opened_separate && !tables->own && file->read_debug_frame)
        tables->separate =
            open_debug_frame(tables, file->read_debug_frame(file->context, MOST_TABLE_BYTES));
    tables->has_opened_separate = true;
    return learn(tables, dwarf_getcfi(tables->separate), address, rule);
}

bool other_tables_are_exhausted(const OtherTables *tables)
{
    return tables->bytes_left < MOST_LIBDW_BYTES / 64;
}
