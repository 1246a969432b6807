/* An open ELF file: a module, or the separate file with its debug information. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

#include "binary/sections.h"

typedef struct elf_file {
    int fd;
    char *path;
    Elf *elf;
    GPtrArray *expanded; /* the contents of sections, once it has been opened as DWARF */
} ElfFile;

/* Takes over `fd`, also on failure. NULL unless it is an ELF file. */
ElfFile *elf_file_adopt(int fd, const char *path);

/* NULL unless `path` is a regular ELF file. Never blocks on a FIFO. */
ElfFile *elf_file_open(const char *path, Elf_Cmd how);

void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

bool elf_file_has_dwarf(const ElfFile *file);

/* NULL if libdw cannot read it. The file must outlive the result. */
Dwarf *elf_file_open_dwarf(ElfFile *file);

/* The link-time address of a file offset. False if no segment loads it. */
bool elf_file_address(const ElfFile *file, uint64_t file_offset, uint64_t *address);

/* Address less offset of its code. False unless that is the same for all of it. */
bool elf_file_code_bias(const ElfFile *file, uint64_t *bias);

/* False for a debug file, which has only the headers of its module's code. */
bool elf_has_code(Elf *elf);

/* In hex, or NULL if the file has none. */
char *elf_build_id(Elf *elf);
bool elf_has_build_id(int fd, const char *wanted);

char *elf_build_id_to_hex(const uint8_t *bytes, size_t size);
