#include "profiler/naming/embedded_file.h"

#include <elf.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    MOST_BYTES_BEFORE_CODE = 64 << 20,
    MOST_FILE_BYTES = 512 << 20,
};

/* 0 unless an ELF file begins there whose code is mapped from `offset`. Its sections come last. */
static uint64_t size_of_file_at(int fd, uint64_t start, uint64_t offset)
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof(header), (off_t)start) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return 0;
    uint64_t size = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
    bool has_the_code = false;
    Elf64_Phdr segment;
    for (uint64_t i = 0;
         i < header.e_phnum &&
         pread(fd, &segment, sizeof(segment),
               (off_t)(start + header.e_phoff + i * sizeof(segment))) == sizeof(segment);
         i++) {
        uint64_t end = segment.p_offset + segment.p_filesz;
        has_the_code |= segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset - start < end;
        size = MAX(size, end);
    }
    return has_the_code && size <= MOST_FILE_BYTES ? size : 0;
}

int embedded_file_copy(int fd, uint64_t offset, uint64_t searched, uint64_t *start)
{
    /* It can be mapped only if it begins on a page. */
    uint64_t page = (uint64_t)getpagesize();
    for (*start = offset; *start >= searched + page && offset - *start < MOST_BYTES_BEFORE_CODE;
         *start -= page) {
        uint64_t size = size_of_file_at(fd, *start, offset);
        int copy = size ? memfd_create("embedded", MFD_CLOEXEC) : -1;
        if (copy < 0)
            continue;
        if (sendfile(copy, fd, &(off_t){(off_t)*start}, size) > 0)
            return copy;
        close(copy);
    }
    return -1;
}
