/* Finds a Go program's table of functions, and the runtime's record of where its parts lie. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "binary/span.h"

#define GO_MAGIC_1_18 0xfffffff0
#define GO_MAGIC_1_20 0xfffffff1

enum {
    GO_LATER_FIELDS = 16
};

struct go_module {
    struct span table;
    uint64_t text; /* from which functions' offsets count */
    /* Fields that move between versions of Go. One is the address of the functions' data. */
    uint64_t later_fields[GO_LATER_FIELDS];
};

/* False unless Go 1.18 or later has built the file. `module` points into `elf`. */
bool go_module_find(Elf *elf, struct go_module *module);

/* From that address to the end of its section. */
struct span go_module_bytes_at(Elf *elf, uint64_t address);
