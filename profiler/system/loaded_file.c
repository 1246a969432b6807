#include "profiler/system/loaded_file.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/system/proc.h"

enum {
    MOST_FILE_BYTES = 256 << 20,
    MOST_SEGMENTS = 32,
};

static void *read_bytes(uint32_t pid, uint64_t address, uint64_t size)
{
    g_autofree void *bytes = size <= MOST_FILE_BYTES ? g_try_malloc(size) : NULL;
    return bytes && proc_read_memory(pid, address, bytes, size) == size ? g_steal_pointer(&bytes)
                                                                        : NULL;
}

static bool write_bytes(int fd, const void *bytes, uint64_t size, uint64_t offset)
{
    return bytes && offset <= MOST_FILE_BYTES &&
           pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static int keep_if(bool is_whole, int fd)
{
    if (!is_whole && fd >= 0)
        close(fd);
    return is_whole ? fd : -1;
}

int loaded_file_copy(uint32_t pid, const struct event_mapping *mmap)
{
    g_autofree void *bytes = read_bytes(pid, mmap->start, mmap->size);
    int fd = memfd_create("loaded", MFD_CLOEXEC);
    return keep_if(write_bytes(fd, bytes, mmap->size, 0), fd);
}

struct header_search {
    const struct event_mapping *wanted;
    uint64_t start, inode; /* of the last mapping of a file's beginning */
    uint64_t found;
};

static void look_for_header(void *context, const struct event_mapping *mmap)
{
    struct header_search *search = context;
    if (mmap->file_offset == 0 && mmap->inode && mmap->inode != search->inode) {
        search->start = mmap->start;
        search->inode = mmap->inode;
    }
    if (mmap->start == search->wanted->start && mmap->inode == search->inode &&
        (search->wanted->build_id_size || mmap->inode == search->wanted->inode))
        search->found = search->start;
}

/* glibc's loader turns these into addresses of the process. */
static void undo_relocation(Elf64_Dyn *entries, size_t count, uint64_t bias)
{
    static const int64_t tags[] = {DT_SYMTAB, DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM};
    for (size_t i = 0; i < count; i++)
        for (size_t tag = 0; tag < G_N_ELEMENTS(tags); tag++)
            if (entries[i].d_tag == tags[tag] && entries[i].d_un.d_ptr >= bias)
                entries[i].d_un.d_ptr -= bias;
}

static bool copy_segment(uint32_t pid, int fd, const Elf64_Phdr *segment, uint64_t bias)
{
    if (!segment->p_filesz ||
        (segment->p_type != PT_DYNAMIC && (segment->p_type != PT_LOAD || segment->p_flags & PF_W)))
        return true;
    g_autofree void *bytes = read_bytes(pid, bias + segment->p_vaddr, segment->p_filesz);
    if (bytes && segment->p_type == PT_DYNAMIC)
        undo_relocation(bytes, segment->p_filesz / sizeof(Elf64_Dyn), bias);
    return write_bytes(fd, bytes, segment->p_filesz, segment->p_offset);
}

int loaded_file_rebuild(uint32_t pid, const struct event_mapping *mmap)
{
    struct header_search search = {mmap};
    proc_visit_mappings(pid, look_for_header, &search);
    g_autofree Elf64_Ehdr *header =
        search.found ? read_bytes(pid, search.found, sizeof(*header)) : NULL;
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > MOST_SEGMENTS)
        return -1;
    g_autofree Elf64_Phdr *segments =
        read_bytes(pid, search.found + header->e_phoff, header->e_phnum * sizeof(*segments));
    if (!segments)
        return -1;

    uint64_t bias = search.found;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            bias = search.found - segments[i].p_vaddr;
    int fd = memfd_create("loaded", MFD_CLOEXEC);
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < header->e_phnum; i++)
        is_whole = copy_segment(pid, fd, &segments[i], bias);
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0; /* they are never loaded */
    return keep_if(is_whole && write_bytes(fd, header, sizeof(*header), 0), fd);
}
