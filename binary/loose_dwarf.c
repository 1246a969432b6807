#include "binary/loose_dwarf.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

static Elf_Scn *add_section(Elf *elf, GString *names, const char *name, GElf_Word type)
{
    Elf_Scn *section = elf_newscn(elf);
    gelf_update_shdr(section, &(GElf_Shdr){.sh_name = (GElf_Word)names->len, .sh_type = type});
    g_string_append_len(names, name, (gssize)strlen(name) + 1);
    return section;
}

static void fill(Elf_Scn *section, const void *bytes, size_t size)
{
    Elf_Data *data = elf_newdata(section);
    if (data)
        *data = (Elf_Data){(void *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
}

static bool write_elf(int fd, Elf *model, const struct loose_section *sections, size_t count)
{
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    g_autoptr(GString) names = g_string_new_len("", 1);
    GElf_Ehdr header;
    bool is_written = gelf_getehdr(model, &header) && gelf_newehdr(elf, gelf_getclass(model));
    if (is_written) {
        for (size_t i = 0; i < count; i++)
            if (sections[i].contents.size)
                fill(add_section(elf, names, sections[i].name, SHT_PROGBITS),
                     sections[i].contents.bytes, sections[i].contents.size);
        Elf_Scn *last = add_section(elf, names, ".shstrtab", SHT_STRTAB);
        fill(last, names->str, names->len);
        header.e_phoff = header.e_phnum = 0;
        header.e_shstrndx = (GElf_Half)elf_ndxscn(last);
        is_written = gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
    }
    elf_end(elf);
    return is_written;
}

Dwarf *loose_dwarf_open(Elf *model, const struct loose_section *sections, size_t count)
{
    int fd = memfd_create("dwarf", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    Elf *elf = write_elf(fd, model, sections, count) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    elf_cntl(elf, ELF_C_FDREAD);
    close(fd);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        elf_end(elf);
    return dwarf;
}

void loose_dwarf_close(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}
