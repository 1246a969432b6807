/* The symbols that an ELF file exports, found through its hash table as the loader finds them. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

/* Where the three tables lie in the file. */
struct exports {
    int fd;
    uint64_t symbols, names, buckets;
    uint32_t bucket_count, first_hashed;
};

/* False unless it is a 64-bit file with such tables. `fd` stays the caller's. */
bool exports_open(struct exports *exports, Elf *elf, int fd);

/* False unless the file itself defines it. */
bool exports_find(const struct exports *exports, const char *name, Elf64_Sym *symbol);
