#include "binary/exports.h"

#include <unistd.h>

#include "binary/sections.h"

enum {
    LONGEST_CHAIN = 256,
    LONGEST_NAME = 256,
};

static bool read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

bool exports_open(struct exports *exports, Elf *elf, int fd)
{
    GElf_Shdr hashes;
    GElf_Shdr symbols;
    GElf_Shdr names;
    struct {
        uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    } header;
    if (gelf_getclass(elf) != ELFCLASS64 || !sections_find(elf, ".gnu.hash", &hashes) ||
        !sections_find(elf, ".dynsym", &symbols) || !sections_find(elf, ".dynstr", &names) ||
        !read_at(fd, hashes.sh_offset, &header, sizeof(header)) || header.bucket_count == 0)
        return false;
    *exports =
        (struct exports){fd,
                         symbols.sh_offset,
                         names.sh_offset,
                         hashes.sh_offset + sizeof(header) + header.filter_words * sizeof(uint64_t),
                         header.bucket_count,
                         header.first_hashed};
    return true;
}

static bool is_named(const struct exports *exports, const Elf64_Sym *symbol, const char *name)
{
    char found[LONGEST_NAME];
    size_t size = strlen(name) + 1;
    return size <= sizeof(found) &&
           read_at(exports->fd, exports->names + symbol->st_name, found, size) &&
           memcmp(found, name, size) == 0;
}

bool exports_find(const struct exports *exports, const char *name, Elf64_Sym *symbol)
{
    uint32_t hash = (uint32_t)elf_gnu_hash(name);
    uint64_t chains = exports->buckets + exports->bucket_count * sizeof(uint32_t);
    uint32_t index;
    if (!read_at(exports->fd, exports->buckets + hash % exports->bucket_count * sizeof(index),
                 &index, sizeof(index)) ||
        index == 0 || index < exports->first_hashed)
        return false;

    /* An entry is its symbol's hash, with the lowest bit set if it ends the chain. */
    uint32_t entry = 0;
    for (int i = 0; i < LONGEST_CHAIN && !(entry & 1); i++, index++) {
        if (!read_at(exports->fd, chains + (index - exports->first_hashed) * sizeof(entry), &entry,
                     sizeof(entry)))
            return false;
        if ((entry | 1) == (hash | 1) &&
            read_at(exports->fd, exports->symbols + index * sizeof(*symbol), symbol,
                    sizeof(*symbol)) &&
            is_named(exports, symbol, name))
            return symbol->st_shndx != SHN_UNDEF;
    }
    return false;
}
