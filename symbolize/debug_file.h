/*
 * Finds a module's separate debug file where gdb would: by build id, then by debug link.
 * A file is accepted only if its build id matches or, for a module without one, its checksum.
 */
#pragma once

#include "symbolize/elf_file.h"

/* NULL if there is none. */
ElfFile *debug_file_find(const ElfFile *module);
