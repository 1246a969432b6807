/* The files of code that a target maps, as far as our own parsers read them. */
#include <unistd.h>

#include "binary/go_table.h"
#include "profiler/naming/embedded_file.h"
#include "symbolize/dwarf_package.h"
#include "symbolize/symbol_table.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/derive.h"
#include "unwind/reach.h"

enum {
    PLACES = 16,
    CODE_START = 0x1000,
};

static void read_go(Elf *elf, uint64_t address)
{
    GoTable *table = go_table_open(elf);
    for (size_t i = 0; table && i < PLACES; i++, address -= 4001) {
        struct go_function function;
        struct go_frame frames[8];
        if (!go_table_function(table, address, &function))
            continue;
        go_table_frame_size(table, &function, address);
        for (size_t level =
                 go_table_frames(table, &function, address, frames, G_N_ELEMENTS(frames));
             level-- > 0;)
            g_free(g_strconcat("", frames[level].function, frames[level].file, NULL));
    }
    g_clear_pointer(&table, go_table_free);
}

static void read_symbols(Elf *elf, uint64_t address)
{
    SymbolTable *table = symbol_table_new();
    symbol_table_add_elf(table, elf, SHT_SYMTAB);
    symbol_table_add_dynamic(table, elf);
    symbol_table_sort(table);
    for (size_t i = 0; i < PLACES; i++, address += 24) {
        struct symbol_match match;
        if (!symbol_table_find(table, address, &match))
            continue;
        symbol_table_find_home(table, address, &match);
        symbol_table_fold(table, match.start, NULL);
    }
    symbol_table_free(table);
}

/* The file is its own package. */
static void read_package(ElfFile *file)
{
    Dwarf *dwarf = elf_file_open_dwarf(file);
    ElfFile *copy = dwarf ? elf_file_adopt(dup(file->fd), "") : NULL;
    DwarfPackage *package = copy ? dwarf_package_open(copy, file) : NULL;
    Dwarf_Die skeleton;
    for (Dwarf_CU *cu = NULL;
         package && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &skeleton, NULL) == 0;)
        dwarf_package_unit(package, &skeleton, &(Dwarf_Die){0});
    g_clear_pointer(&package, dwarf_package_free);
    dwarf_end(dwarf);
}

void fuzz_program(const uint8_t *data, size_t size)
{
    int fd = fuzz_file(data, size).fd;
    close(embedded_file_copy(fd, size / 4096 * 4096, 0, &(uint64_t){0}));
    g_autoptr(ElfFile) file = elf_file_adopt(dup(fd), "");
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file->elf, &header))
        return;
    read_go(file->elf, header.e_entry);
    read_symbols(file->elf, header.e_entry);
    read_package(file);
}

/* Machine code. Its size chooses the width of a word. */
void fuzz_code(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(GElf_Phdr));
    GElf_Phdr segment = {PT_LOAD, PF_X, .p_vaddr = CODE_START, .p_filesz = size};
    Code *code =
        code_new(fuzz_file(data, size).fd, g_array_append_val(segments, segment), size % 2);
    Reaches *reaches = reaches_new(code);
    for (uint64_t i = 0; i < PLACES; i++) {
        uint64_t address = CODE_START + size * i / PLACES;
        g_autofree struct formula *formula = derive_frame(code, address, i % 2, CODE_START).formula;
        if (formula)
            formula_apply(formula, &(struct stack_copy){0, data, size}, &(struct registers){0},
                          &(uint64_t){0});
        reach_covers(reaches_from(reaches, address), CODE_START);
    }
    reaches_free(reaches);
    code_free(code);
}
