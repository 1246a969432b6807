#include "symbolize/plt.h"

#include "symbolize/demangle.h"

/* What each slot of the global offset table will point to. */
static GHashTable *read_targets(Elf *elf)
{
    GHashTable *targets = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    GElf_Shdr symbols;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !gelf_getshdr(elf_getscn(elf, header.sh_link), &symbols) ||
            symbols.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *relocations = elf_getdata(section, NULL);
        Elf_Data *entries = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        GElf_Rela relocation;
        GElf_Sym symbol;
        for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++)
            if (GELF_R_SYM(relocation.r_info) &&
                gelf_getsym(entries, (int)GELF_R_SYM(relocation.r_info), &symbol))
                g_hash_table_insert(targets, GSIZE_TO_POINTER(relocation.r_offset),
                                    elf_strptr(elf, symbols.sh_link, symbol.st_name));
    }
    return targets;
}

/* jmp *SLOT(%rip), perhaps behind endbr64 and a bnd prefix. */
static uint64_t slot_of_x86_stub(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = size >= 16 && code[0] == 0xf3 ? 4 : 0;
    at += code[at] == 0xf2;
    int32_t distance;
    memcpy(&distance, code + at + 2, sizeof(distance));
    return code[at] == 0xff && code[at + 1] == 0x25 ? address + at + 6 + (uint64_t)(int64_t)distance
                                                    : 0;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
static uint64_t slot_of_arm_stub(const uint8_t *code, uint64_t address)
{
    uint32_t words[2];
    memcpy(words, code, sizeof(words));
    if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
        return 0;
    int32_t pages = (int32_t)(((words[0] >> 3 & 0x1ffffc) | (words[0] >> 29 & 3)) << 11) >> 11;
    return (address & ~UINT64_C(0xfff)) + (uint64_t)((int64_t)pages * 4096) +
           (words[1] >> 10 & 0xfff) * 8;
}

void plt_add_symbols(const ElfFile *file, SymbolTable *table, GStringChunk *text)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    GElf_Ehdr elf_header;
    if (!gelf_getehdr(file->elf, &elf_header) || elf_header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    g_autoptr(GHashTable) targets = read_targets(file->elf);

    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        GElf_Shdr header;
        Elf_Scn *section = sections_find(file->elf, sections[i], &header);
        Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
        size_t size = data && header.sh_entsize == 8 ? 8 : 16;

        for (size_t at = 0; data && at + size <= data->d_size; at += size) {
            const uint8_t *code = (const uint8_t *)data->d_buf + at;
            uint64_t address = header.sh_addr + at;
            uint64_t slot = elf_header.e_machine == EM_AARCH64
                                ? slot_of_arm_stub(code, address)
                                : slot_of_x86_stub(code, size, address);
            const char *target = g_hash_table_lookup(targets, GSIZE_TO_POINTER(slot));
            if (!target || !*target)
                continue;
            struct function_name plain = demangle(target, false);
            g_autofree char *name = g_strconcat(plain.name, "@plt", NULL);
            symbol_table_add(table, g_string_chunk_insert(text, name), address, size, STB_LOCAL);
            demangle_clear(&plain);
        }
    }
}
