#include "symbolize/dwarf_package.h"

#include <dwarf.h>

#include "binary/loose_dwarf.h"

enum {
    INDEX_HEADER_BYTES = 16,
    MOST_COLUMNS = 8,
    FIRST_STANDARD_VERSION = 5,
};

struct dwarf_package {
    ElfFile *file;
    const ElfFile *skeletons;
    GHashTable *sections; /* GBytes by name, of either file */
    GPtrArray *units;     /* Dwarf */
};

static struct span section_of(DwarfPackage *package, const ElfFile *file, const char *name)
{
    GBytes *bytes = g_hash_table_lookup(package->sections, name);
    if (!bytes && (bytes = sections_read(file->elf, name, UINT32_MAX)))
        g_hash_table_insert(package->sections, (void *)name, bytes);
    return bytes ? (struct span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)}
                 : (struct span){0};
}

static struct span index_of(DwarfPackage *package)
{
    return section_of(package, package->file, ".debug_cu_index");
}

DwarfPackage *dwarf_package_open(ElfFile *package, const ElfFile *skeletons)
{
    DwarfPackage *opened = g_new(DwarfPackage, 1);
    *opened = (DwarfPackage){
        package, skeletons,
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref),
        g_ptr_array_new_with_free_func((GDestroyNotify)loose_dwarf_close)};
    if (index_of(opened).size <= INDEX_HEADER_BYTES)
        g_clear_pointer(&opened, dwarf_package_free);
    return opened;
}

void dwarf_package_free(DwarfPackage *package)
{
    g_ptr_array_unref(package->units);
    g_hash_table_unref(package->sections);
    elf_file_free(package->file);
    g_free(package);
}

/* After the header come the units' ids, their rows, the columns' kinds, offsets, and sizes. */
static struct span share_of(DwarfPackage *package, uint64_t id, uint32_t kind, const char *name)
{
    struct span index = index_of(package);
    uint64_t columns = MIN(span_u32(index, 4), MOST_COLUMNS);
    uint64_t rows = span_u32(index, 8);
    uint64_t slots = MIN(span_u32(index, 12), index.size / 12);
    struct span table = span_from(index, INDEX_HEADER_BYTES + 12 * slots);

    uint64_t row = 0;
    for (uint64_t slot = 0; slot < slots && !row; slot++)
        if (span_number(index, INDEX_HEADER_BYTES + 8 * slot, 8) == id)
            row = span_u32(index, INDEX_HEADER_BYTES + 8 * slots + 4 * slot);
    for (uint64_t column = 0; row && column < columns; column++)
        if (span_u32(table, 4 * column) == kind)
            return span_part(section_of(package, package->file, name),
                             span_u32(table, 4 * (row * columns + column)),
                             span_u32(table, 4 * ((rows + row) * columns + column)));
    return (struct span){0};
}

static uint64_t base_of(Dwarf_Die *skeleton, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word base;
    return dwarf_formudata(dwarf_attr(skeleton, name, &attribute), &base) == 0 ? base : 0;
}

/* The skeleton's part of one of the program's own sections. It ends where another's begins. */
static struct span part_of(DwarfPackage *package, Dwarf_Die *skeleton, const char *name,
                           unsigned base_name)
{
    struct span all = section_of(package, package->skeletons, name);
    uint64_t start = base_of(skeleton, base_name);
    Dwarf *dwarf = dwarf_cu_getdwarf(skeleton->cu);
    Dwarf_Die other;
    for (Dwarf_CU *cu = skeleton->cu;
         dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &other, NULL) == 0;)
        if (base_of(&other, base_name) > start)
            return span_part(all, start, base_of(&other, base_name) - start);
    return span_from(all, start);
}

/* All units share one table of strings, and copying that for each would take gigabytes. */
static GByteArray *gather_strings(struct span all, GByteArray *offsets, size_t header_bytes)
{
    GByteArray *own = g_byte_array_new();
    for (size_t at = header_bytes; at + 4 <= offsets->len && own->len <= all.size; at += 4) {
        const char *text = span_text(all, span_u32((struct span){offsets->data, offsets->len}, at));
        memcpy(offsets->data + at, &own->len, 4);
        text = text ? text : "";
        g_byte_array_append(own, (const uint8_t *)text, (guint)strlen(text) + 1);
    }
    return own;
}

bool dwarf_package_unit(DwarfPackage *package, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    Dwarf_Half version;
    uint64_t id;
    if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, NULL, NULL) != 0)
        return false;
    bool is_standard = version >= FIRST_STANDARD_VERSION;
    struct span shared = share_of(package, id, DW_SECT_STR_OFFSETS, ".debug_str_offsets.dwo");
    g_autoptr(GByteArray) offsets =
        g_byte_array_append(g_byte_array_new(), shared.bytes, (guint)shared.size);
    g_autoptr(GByteArray) strings = gather_strings(
        section_of(package, package->file, ".debug_str.dwo"), offsets, is_standard ? 8 : 0);

    const struct loose_section sections[] = {
        {".debug_info.dwo", share_of(package, id, DW_SECT_INFO, ".debug_info.dwo")},
        {".debug_abbrev.dwo", share_of(package, id, DW_SECT_ABBREV, ".debug_abbrev.dwo")},
        {".debug_str_offsets.dwo", {offsets->data, offsets->len}},
        {".debug_str.dwo", {strings->data, strings->len}},
        {".debug_addr.dwo", part_of(package, skeleton, ".debug_addr",
                                    is_standard ? DW_AT_addr_base : DW_AT_GNU_addr_base)},
        is_standard
            ? (struct loose_section){".debug_rnglists.dwo",
                                     share_of(package, id, DW_SECT_RNGLISTS, ".debug_rnglists.dwo")}
            : (struct loose_section){".debug_ranges.dwo",
                                     part_of(package, skeleton, ".debug_ranges",
                                             DW_AT_GNU_ranges_base)},
    };
    Dwarf *dwarf = loose_dwarf_open(package->file->elf, sections, G_N_ELEMENTS(sections));
    if (dwarf)
        g_ptr_array_add(package->units, dwarf);
    Dwarf_CU *first;
    return dwarf && dwarf_get_units(dwarf, NULL, &first, NULL, NULL, unit, NULL) == 0;
}
