#include "binary/go_module.h"

#include "binary/sections.h"

enum {
    MOST_SECTION_BYTES = 256 << 20,
    /* In words of runtime.moduledata, which starts with the addresses of the table and its names.
     */
    FIELD_TEXT = 22,
    FIRST_LATER_FIELD = 36,
};

static struct span contents(Elf_Scn *section, const GElf_Shdr *header)
{
    const Elf_Data *data =
        section && header->sh_size <= MOST_SECTION_BYTES ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : (struct span){0};
}

struct span go_module_bytes_at(Elf *elf, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
            address - header.sh_addr < header.sh_size)
            return span_from(contents(section, &header), address - header.sh_addr);
    return (struct span){0};
}

/* The magic number, two zeros, the size of the shortest instruction, and that of a word. */
static bool is_table(struct span bytes, size_t word)
{
    uint32_t magic = span_u32(bytes, 0);
    return (magic == GO_MAGIC_1_18 || magic == GO_MAGIC_1_20) &&
           (span_u32(bytes, 4) & 0xfffaffff) == word << 24;
}

/* Another linker than Go's may merge the table into other data. */
static uint64_t find_table(Elf *elf, size_t word, struct span *table)
{
    static const char *const places[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        for (*table = contents(sections_find(elf, places[i], &header), &header); table->size;
             *table = span_from(*table, word))
            if (is_table(*table, word))
                return header.sh_addr + header.sh_size - table->size;
    return 0;
}

/* Some linkers leave a pointer 0, and state it only in its relocation. */
static void relocate(Elf *elf, uint8_t *bytes, const GElf_Shdr *section)
{
    GElf_Shdr header;
    Elf_Scn *relocations = sections_find(elf, ".rela.dyn", &header);
    Elf_Data *data = contents(relocations, &header).size ? elf_getdata(relocations, NULL) : NULL;
    GElf_Rela entry;
    for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
        uint64_t offset = entry.r_offset - section->sh_addr;
        if (!GELF_R_SYM(entry.r_info) && offset < section->sh_size &&
            section->sh_size - offset >= sizeof(entry.r_addend))
            memcpy(bytes + offset, &entry.r_addend, sizeof(entry.r_addend));
    }
}

static bool read_fields(Elf *elf, const char *name, uint64_t table, size_t word,
                        struct go_module *module)
{
    GElf_Shdr header;
    struct span data = contents(sections_find(elf, name, &header), &header);
    if (!data.size || data.size != header.sh_size)
        return false;
    g_autofree uint8_t *copy = g_memdup2(data.bytes, data.size);
    relocate(elf, copy, &header);

    uint64_t names = table + span_number(module->table, 8 + 3 * word, word);
    for (data.bytes = copy; data.size; data = span_from(data, word)) {
        if (span_number(data, 0, word) != table || span_number(data, word, word) != names)
            continue;
        module->text = span_number(data, FIELD_TEXT * word, word);
        for (size_t i = 0; i < GO_LATER_FIELDS; i++)
            module->later_fields[i] = span_number(data, (FIRST_LATER_FIELD + i) * word, word);
        return true;
    }
    return false;
}

bool go_module_find(Elf *elf, struct go_module *module)
{
    GElf_Shdr header;
    size_t word = gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT);
    uint64_t table =
        sections_find(elf, ".noptrdata", &header) ? find_table(elf, word, &module->table) : 0;
    return table && (read_fields(elf, ".go.module", table, word, module) ||
                     read_fields(elf, ".noptrdata", table, word, module));
}
