#include "symbolize/debug_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct wanted {
    const char *build_id; /* NULL: go by the checksum */
    GElf_Word checksum;
    bool may_lack_names, needs_dwarf;
};

/* NULL if there is none. */
static const char *objection_to(const ElfFile *candidate, const struct wanted *wanted)
{
    if (!candidate)
        return errno == ENOENT || errno == ENOTDIR ? "missing"
               : errno == EACCES                   ? "not readable"
               : errno == EMFILE                   ? g_strerror(EMFILE)
                                                   : "not an ELF file";
    g_autofree char *found = elf_build_id(candidate->elf);
    size_t size;
    const char *bytes = elf_rawfile(candidate->elf, &size);
    GElf_Shdr header;

    if (wanted->build_id && g_strcmp0(found, wanted->build_id) != 0)
        return "build id differs";
    if (!wanted->build_id && (!bytes || crc32_z(0, (const Bytef *)bytes, size) != wanted->checksum))
        return "checksum differs";
    if (!wanted->may_lack_names && !elf_file_has_dwarf(candidate) &&
        !elf_section(candidate->elf, ".symtab", &header))
        return "stripped";
    return wanted->needs_dwarf && !elf_file_has_dwarf(candidate) ? "no DWARF" : NULL;
}

static ElfFile *try_place(const char *root, const char *path, const struct wanted *wanted,
                          GString *tried)
{
    g_autofree char *full = g_strconcat(root ? root : "", path, NULL);
    errno = 0;
    g_autoptr(ElfFile) candidate = elf_file_open(full);
    const char *objection = objection_to(candidate, wanted);
    if (!objection)
        return g_steal_pointer(&candidate);
    g_string_append_printf(tried, "%s%s: %s\n", path, root ? " in the process's root" : "",
                           objection);
    return NULL;
}

static ElfFile *try_places(const GPtrArray *places, const struct wanted *wanted,
                           const struct debug_search *search)
{
    ElfFile *found = NULL;
    for (guint i = 0; search->root && !found && i < places->len; i++)
        found = try_place(search->root, places->pdata[i], wanted, search->tried);
    for (guint i = 0; !found && i < places->len; i++)
        found = try_place(NULL, places->pdata[i], wanted, search->tried);

    g_autofree char *fetched =
        !found && search->debuginfod && wanted->build_id
            ? debuginfod_fetch(search->debuginfod, wanted->build_id, search->tried)
            : NULL;
    return fetched ? try_place(NULL, fetched, wanted, search->tried) : found;
}

static GPtrArray *places_by_build_id(const char *directory, const char *build_id)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    if (build_id && strlen(build_id) > 2)
        g_ptr_array_add(places, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory, build_id,
                                                build_id + 2));
    return places;
}

ElfFile *debug_file_find(const ElfFile *module, const struct debug_search *search)
{
    g_autofree char *build_id = elf_build_id(module->elf);
    struct wanted wanted = {build_id};
    const char *link = dwelf_elf_gnu_debuglink(module->elf, &wanted.checksum);
    g_autoptr(GPtrArray) places = places_by_build_id(DEBUG_ROOT, build_id);
    if (link) {
        g_autofree char *directory = g_path_get_dirname(module->path);
        g_autofree char *name = g_path_get_basename(link);
        if (!g_str_has_suffix(module->path, name))
            g_ptr_array_add(places, g_build_filename(directory, name, NULL));
        g_ptr_array_add(places, g_build_filename(directory, ".debug", name, NULL));
        g_ptr_array_add(places, g_build_filename(DEBUG_ROOT, directory, name, NULL));
    }
    if (places->len == 0)
        g_string_append(search->tried, "elsewhere: it has neither a build id nor a debug link\n");
    return try_places(places, &wanted, search);
}

ElfFile *debug_file_find_shared(const ElfFile *file, const char *link, const char *build_id,
                                const struct debug_search *search)
{
    g_autofree char *directory = g_path_get_dirname(file->path);
    g_autoptr(GPtrArray) places = places_by_build_id(DEBUG_ROOT, build_id);
    g_ptr_array_add(places, g_path_is_absolute(link) ? g_strdup(link)
                                                     : g_build_filename(directory, link, NULL));
    return try_places(places, &(struct wanted){build_id, .may_lack_names = true}, search);
}

ElfFile *debug_file_find_under(const char *directory, const char *path, const char *build_id,
                               bool needs_dwarf, GString *tried)
{
    g_autoptr(GPtrArray) places = places_by_build_id(directory, build_id);
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, " (deleted)"))
        *strrchr(name, ' ') = '\0';
    g_ptr_array_add(places, g_strconcat(directory, "/", name, ".debug", NULL));
    g_ptr_array_add(places, g_build_filename(directory, name, NULL));
    g_ptr_array_add(places, g_strconcat(directory, path, ".debug", NULL));
    g_ptr_array_add(places, g_strconcat(directory, path, NULL));

    struct wanted wanted = {build_id, .needs_dwarf = needs_dwarf};
    ElfFile *found = try_places(places, &wanted, &(struct debug_search){.tried = tried});
    /* A build tree may have it under any name. */
    g_autoptr(GDir) listing = found ? NULL : g_dir_open(directory, 0, NULL);
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (const char *entry; listing && !found && (entry = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(directory, entry, NULL);
        found = try_place(NULL, other, &wanted, ignored);
    }
    return found;
}
