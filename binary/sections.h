/* The sections of an ELF file, compressed or not. */
#pragma once

#include <gelf.h>
#include <glib.h>

/* The named section, if it has contents in this file. */
Elf_Scn *sections_find(Elf *elf, const char *name, GElf_Shdr *header);

/* Its expanded contents, which may point into `elf`. NULL if it is missing, damaged or larger. */
GBytes *sections_read(Elf *elf, const char *name, size_t most_bytes);

/*
 * Expands those that are compressed with zstd, which libelf cannot do before version 0.189.
 * The result holds their contents, and must outlive their use.
 */
GPtrArray *sections_expand_zstd(Elf *elf);
