/* Recognises busy-waiting by its instructions, so that it needs no symbol. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "symbolize/elf_file.h"

/* Whether the instruction lies in a short loop around the CPU's hint for spinning. */
bool spin_loop_contains(const ElfFile *file, uint64_t file_offset);
