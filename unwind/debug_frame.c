#include "unwind/debug_frame.h"

#include <glib.h>

#include "unwind/eh_tables.h"

#define SECTION_NAMES "\0.shstrtab\0.debug_frame"

/* libdw loads every debug section of a file, so it is given a file that has only this one. */
struct small_elf {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[32];
    uint8_t frames[];
};

struct debug_frame {
    struct small_elf *bytes;
    Elf *elf;
    Dwarf *dwarf;
};

Elf_Scn *debug_frame_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

static bool is_too_large(Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Chdr expanded;
    return header->sh_size > MOST_TABLE_BYTES ||
           (gelf_getchdr(section, &expanded) && expanded.ch_size > MOST_TABLE_BYTES);
}

DebugFrame *debug_frame_open(Elf *elf)
{
    GElf_Shdr original;
    Elf_Scn *section = debug_frame_find_section(elf, ".debug_frame", &original);
    Elf_Data *data =
        section && !is_too_large(section, &original) ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf || !elf64_getehdr(elf))
        return NULL;

    struct small_elf *small = g_try_malloc0(sizeof(*small) + data->d_size);
    if (!small)
        return NULL;
    small->header = *elf64_getehdr(elf);
    small->header.e_phoff = small->header.e_phnum = 0;
    small->header.e_shoff = offsetof(struct small_elf, sections);
    small->header.e_shnum = G_N_ELEMENTS(small->sections);
    small->header.e_shstrndx = 1;
    small->sections[1] = (Elf64_Shdr){.sh_name = 1,
                                      .sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct small_elf, names),
                                      .sh_size = sizeof(SECTION_NAMES)};
    small->sections[2] = original;
    small->sections[2].sh_name = sizeof("\0.shstrtab");
    small->sections[2].sh_offset = offsetof(struct small_elf, frames);
    memcpy(small->names, SECTION_NAMES, sizeof(SECTION_NAMES));
    memcpy(small->frames, data->d_buf, data->d_size);

    DebugFrame *frames = g_new(DebugFrame, 1);
    frames->bytes = small;
    frames->elf = elf_memory((char *)small, sizeof(*small) + data->d_size);
    frames->dwarf = dwarf_begin_elf(frames->elf, DWARF_C_READ, NULL);
    if (!debug_frame_cfi(frames))
        g_clear_pointer(&frames, debug_frame_free);
    return frames;
}

void debug_frame_free(DebugFrame *frames)
{
    dwarf_end(frames->dwarf);
    elf_end(frames->elf);
    g_free(frames->bytes);
    g_free(frames);
}

Dwarf_CFI *debug_frame_cfi(const DebugFrame *frames)
{
    return dwarf_getcfi(frames->dwarf);
}
