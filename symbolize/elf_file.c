#include "symbolize/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static ElfFile *adopt(int fd, const char *path, Elf_Cmd how)
{
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->fd = fd;
    file->path = g_strdup(path);

    struct stat status;
    elf_version(EV_CURRENT);
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        file->elf = elf_begin(fd, how, NULL);
    return file->elf && elf_kind(file->elf) == ELF_K_ELF ? g_steal_pointer(&file) : NULL;
}

ElfFile *elf_file_adopt(int fd, const char *path)
{
    return adopt(fd, path, ELF_C_READ_MMAP);
}

ElfFile *elf_file_open(const char *path, Elf_Cmd how)
{
    /* The target chooses the path, and merely opening a device can set it off. */
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                 : -1;
    return fd < 0 ? NULL : adopt(fd, path, how);
}

void elf_file_free(ElfFile *file)
{
    elf_end(file->elf);
    g_clear_pointer(&file->expanded, g_ptr_array_unref);
    close(file->fd);
    g_free(file->path);
    g_free(file);
}

bool elf_file_has_dwarf(const ElfFile *file)
{
    GElf_Shdr header;
    return sections_find(file->elf, ".debug_info", &header) ||
           sections_find(file->elf, ".zdebug_info", &header);
}

Dwarf *elf_file_open_dwarf(ElfFile *file)
{
    if (!file->expanded)
        file->expanded = sections_expand_zstd(file->elf);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

bool elf_file_address(const ElfFile *file, uint64_t file_offset, uint64_t *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
            *address = file_offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

bool elf_file_code_bias(const ElfFile *file, uint64_t *bias)
{
    bool found = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        if (found && *bias != segment.p_vaddr - segment.p_offset)
            return false;
        *bias = segment.p_vaddr - segment.p_offset;
        found = true;
    }
    return found;
}

char *elf_build_id_to_hex(const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = g_malloc0(2 * size + 1);
    for (size_t i = 0; i < 2 * size; i++)
        hex[i] = digits[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    return hex;
}

/* Where the kernel reads it, which damage to the section headers does not affect. */
static char *build_id_in_segments(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *notes =
            segment.p_type == PT_NOTE && segment.p_align != 8
                ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR)
                : NULL;
        GElf_Nhdr note;
        size_t name;
        size_t id;
        for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &id));)
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
                memcmp((char *)notes->d_buf + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
                return elf_build_id_to_hex((uint8_t *)notes->d_buf + id, note.n_descsz);
    }
    return NULL;
}

bool elf_has_code(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            return header.sh_type != SHT_NOBITS;
    return true;
}

char *elf_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return size > 0 ? elf_build_id_to_hex(bytes, (size_t)size) : build_id_in_segments(elf);
}

bool elf_has_build_id(int fd, const char *wanted)
{
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    g_autofree char *found = elf ? elf_build_id(elf) : NULL;
    elf_end(elf);
    return found && g_str_equal(found, wanted);
}
