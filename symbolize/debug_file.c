#include "symbolize/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static GPtrArray *list_places(const ElfFile *module, const char *build_id, const char *link)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    if (build_id && strlen(build_id) > 2)
        g_ptr_array_add(
            places, g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2));
    if (link) {
        g_autofree char *directory = g_path_get_dirname(module->path);
        g_autofree char *name = g_path_get_basename(link);
        g_ptr_array_add(places, g_build_filename(directory, name, NULL));
        g_ptr_array_add(places, g_build_filename(directory, ".debug", name, NULL));
        g_ptr_array_add(places, g_build_filename(DEBUG_ROOT, directory, name, NULL));
    }
    return places;
}

static bool matches(const ElfFile *candidate, const char *build_id, GElf_Word checksum)
{
    if (build_id) {
        g_autofree char *found = elf_build_id(candidate->elf);
        return g_strcmp0(found, build_id) == 0;
    }
    size_t size;
    const char *bytes = elf_rawfile(candidate->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

ElfFile *debug_file_find(const ElfFile *module)
{
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(module->elf, &checksum);
    g_autofree char *build_id = elf_build_id(module->elf);
    g_autoptr(GPtrArray) places = list_places(module, build_id, link);

    for (guint i = 0; i < places->len; i++) {
        g_autoptr(ElfFile) candidate = elf_file_open(places->pdata[i]);
        GElf_Shdr header;
        if (candidate && !g_str_equal(candidate->path, module->path) &&
            (elf_file_has_dwarf(candidate) || elf_file_section(candidate, ".symtab", &header)) &&
            matches(candidate, build_id, checksum))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}
