#include "binary/sections.h"

#include <stdbool.h>
#include <zlib.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* older headers lack ELFCOMPRESS_ZSTD */
    /* A small file can claim any size. */
    MOST_EXPANSION = 1000,
};

Elf_Scn *sections_find(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

static GBytes *expand(Elf *elf, Elf_Scn *section, const GElf_Chdr *header)
{
    const Elf_Data *raw = elf_rawdata(section, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!raw || raw->d_size <= skipped || header->ch_size / MOST_EXPANSION > raw->d_size)
        return NULL;
    const uint8_t *packed = (const uint8_t *)raw->d_buf + skipped;
    size_t packed_size = raw->d_size - skipped;
    uLongf size = header->ch_size;
    g_autofree uint8_t *bytes = g_try_malloc(size);
    bool is_whole = bytes && (header->ch_type == COMPRESSED_WITH_ZSTD
                                  ? ZSTD_decompress(bytes, size, packed, packed_size) == size
                                  : uncompress(bytes, &size, packed, packed_size) == Z_OK);
    return is_whole ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

GBytes *sections_read(Elf *elf, const char *name, size_t most_bytes)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    Elf_Scn *section = sections_find(elf, name, &header);
    if (!section || header.sh_size > most_bytes)
        return NULL;
    if (gelf_getchdr(section, &compression))
        return compression.ch_size <= most_bytes ? expand(elf, section, &compression) : NULL;
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? g_bytes_new_static(data->d_buf, data->d_size) : NULL;
}

GPtrArray *sections_expand_zstd(Elf *elf)
{
    GPtrArray *contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compression;
        if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression) ||
            compression.ch_type != COMPRESSED_WITH_ZSTD)
            continue;
        GBytes *bytes = expand(elf, section, &compression);
        if (!bytes)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        data->d_buf = (void *)g_bytes_get_data(bytes, &data->d_size);
        data->d_type = ELF_T_BYTE;
        *elf_rawdata(section, NULL) = *data; /* newer versions of libdw read this one */
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        gelf_update_shdr(section, &header);
        g_ptr_array_add(contents, bytes);
    }
    return contents;
}
