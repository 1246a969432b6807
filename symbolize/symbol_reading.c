/* Reads an ELF file's symbols into a table. */
#include "binary/span.h"
#include "symbolize/symbol_table_parts.h"

/* Where the room for a symbol ends: its section, or else its segment. 0 unless it is wanted there.
 */
static uint64_t end_of_room(const SymbolTable *table, Elf *elf, const GElf_Sym *entry)
{
    GElf_Shdr section;
    GElf_Phdr segment;
    if (gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section))
        return section.sh_flags & (table->of_variables ? SHF_WRITE : SHF_EXECINSTR)
                   ? section.sh_addr + section.sh_size
                   : 0;
    for (int i = 0; entry->st_shndx < SHN_LORESERVE && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & (table->of_variables ? PF_W : PF_X) &&
            entry->st_value - segment.p_vaddr < segment.p_memsz)
            return segment.p_vaddr + segment.p_memsz;
    return 0;
}

static void add_entry(SymbolTable *table, Elf *elf, const GElf_Sym *entry, const char *name,
                      const char *file)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    bool is_wanted = table->of_variables
                         ? type == STT_OBJECT && entry->st_size > 0
                         : type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
    /* arm64's $x and $d only mark where code and data begin. */
    uint64_t end = is_wanted && *name && *name != '$' && entry->st_shndx != SHN_UNDEF
                       ? end_of_room(table, elf, entry)
                       : 0;
    struct symbol symbol = {name,
                            file,
                            entry->st_value,
                            .binding = GELF_ST_BIND(entry->st_info),
                            .has_size = entry->st_size > 0,
                            .is_function = type == STT_FUNC};
    if (end)
        symbol_add(table, symbol, symbol.has_size ? entry->st_value + entry->st_size : end);
}

static struct span span_of(const Elf_Data *data)
{
    return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : (struct span){0};
}

static void add_entries(SymbolTable *table, Elf *elf, Elf_Data *entries, const Elf_Data *names)
{
    const char *file = NULL;
    GElf_Sym entry;
    for (int i = 0; entries && gelf_getsym(entries, i, &entry); i++) {
        const char *name = span_text(span_of(names), entry.st_name);
        if (!name)
            continue;
        table->is_ada |= g_str_has_prefix(name, "__gnat_");
        table->has_c_library |=
            entry.st_shndx != SHN_UNDEF &&
            (g_str_equal(name, "__libc_start_main") || g_str_has_prefix(name, "GLIBC_2"));
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            file = *name ? name : NULL;
        else
            add_entry(table, elf, &entry, name, GELF_ST_VISIBILITY(entry.st_other) ? NULL : file);
    }
}

bool symbol_table_add_elf(SymbolTable *table, Elf *elf, GElf_Word section_type)
{
    guint before = table->ranges->len;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == section_type)
            add_entries(table, elf, elf_getdata(section, NULL),
                        elf_getdata(elf_getscn(elf, header.sh_link), NULL));
    }
    table->dynamic_only = section_type == SHT_DYNSYM;
    return table->ranges->len > before;
}

static Elf_Data *loaded_at(Elf *elf, uint64_t address, uint64_t size, Elf_Type type)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return elf_getdata_rawchunk(
                elf, (int64_t)(address - segment.p_vaddr + segment.p_offset), size, type);
    return NULL;
}

static uint64_t dynamic_value(Elf_Data *dynamic, int64_t tag)
{
    GElf_Dyn entry;
    for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

bool symbol_table_add_dynamic(SymbolTable *table, Elf *elf)
{
    static const int64_t neighbours[] = {DT_STRTAB, DT_HASH,   DT_GNU_HASH,
                                         DT_VERSYM, DT_VERDEF, DT_VERNEED};
    GElf_Phdr segment;
    Elf_Data *dynamic = NULL;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            dynamic = loaded_at(elf, segment.p_vaddr, segment.p_filesz, ELF_T_DYN);

    /* Nothing states their number, but another table follows them. */
    uint64_t start = dynamic_value(dynamic, DT_SYMTAB);
    uint64_t end = UINT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++)
        if (dynamic_value(dynamic, neighbours[i]) > start)
            end = MIN(end, dynamic_value(dynamic, neighbours[i]));

    guint before = table->ranges->len;
    if (start)
        add_entries(table, elf, loaded_at(elf, start, end - start, ELF_T_SYM),
                    loaded_at(elf, dynamic_value(dynamic, DT_STRTAB),
                              dynamic_value(dynamic, DT_STRSZ), ELF_T_BYTE));
    table->dynamic_only = true;
    return table->ranges->len > before;
}
