#include "symbolize/function_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* 0 for the variable-length encodings, which no toolchain uses for addresses. */
static size_t encoded_size(uint8_t encoding, size_t pointer_size)
{
    switch (encoding & 0x07) {
    case DW_EH_PE_absptr:
        return pointer_size;
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

/* How the entries of this CIE encode their addresses: the byte that goes with its 'R'. */
static uint8_t address_encoding(const Dwarf_CIE *cie, size_t pointer_size)
{
    size_t at = 0;
    if (cie->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    for (const char *letter = cie->augmentation + 1; *letter && at < cie->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[at];
        if (*letter == 'P')
            at += 1 + encoded_size(cie->augmentation_data[at], pointer_size);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

static uint64_t read_encoded(const uint8_t *bytes, size_t size, bool is_signed)
{
    uint64_t value = is_signed && bytes[size - 1] & 0x80 ? UINT64_MAX : 0;
    memcpy(&value, bytes, size);
    return value;
}

static void add_entry(GArray *ranges, const Dwarf_FDE *fde, uint64_t field_address,
                      uint8_t encoding, size_t pointer_size)
{
    size_t size = encoded_size(encoding, pointer_size);
    if (size == 0 || fde->end - fde->start < (ptrdiff_t)(2 * size))
        return;
    uint64_t start = read_encoded(fde->start, size, encoding & DW_EH_PE_signed);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        start += field_address;
    ranges_add(ranges, start, start + read_encoded(fde->start + size, size, false), 0);
}

GArray *function_ranges_read(const ElfFile *file)
{
    GArray *ranges = ranges_new();
    GElf_Shdr header;
    Elf_Scn *section = sections_find(file->elf, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data)
        return ranges;

    const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
    size_t pointer_size = identity[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    Dwarf_CFI_Entry entry;
    Dwarf_CFI_Entry parent;
    Dwarf_Off ignored;

    for (Dwarf_Off at = 0; dwarf_next_cfi(identity, data, true, at, &at, &entry) == 0;) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(identity, data, true, entry.fde.CIE_pointer, &ignored, &parent) != 0 ||
            !dwarf_cfi_cie_p(&parent))
            continue;
        uint64_t field_offset = (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        add_entry(ranges, &entry.fde, header.sh_addr + field_offset,
                  address_encoding(&parent.cie, pointer_size), pointer_size);
    }
    ranges_sort(ranges);
    return ranges;
}
