#include "symbolize/debug_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct wanted {
    const char *build_id; /* NULL: go by the checksum */
    GElf_Word checksum;
    bool may_lack_names, needs_dwarf, needs_code, is_any, must_not_map;
};

static uLong checksum_of(const ElfFile *file)
{
    uint8_t bytes[16384];
    uLong sum = 0;
    off_t offset = 0;
    for (ssize_t size; (size = pread(file->fd, bytes, sizeof(bytes), offset)) > 0; offset += size)
        sum = crc32_z(sum, bytes, (size_t)size);
    return sum;
}

/* NULL if there is none. */
static const char *objection_to(const ElfFile *candidate, const struct wanted *wanted)
{
    if (!candidate)
        return errno == ENOENT || errno == ENOTDIR ? "missing"
               : errno == EACCES                   ? "not readable"
               : errno == EMFILE                   ? g_strerror(EMFILE)
                                                   : "not an ELF file";
    if (wanted->is_any)
        return NULL;
    g_autofree char *found = elf_build_id(candidate->elf);
    GElf_Shdr header;

    if (wanted->build_id && g_strcmp0(found, wanted->build_id) != 0)
        return "build id differs";
    if (!wanted->build_id && checksum_of(candidate) != wanted->checksum)
        return "checksum differs";
    if (!wanted->may_lack_names && !elf_file_has_dwarf(candidate) &&
        !sections_find(candidate->elf, ".symtab", &header))
        return "stripped";
    if (wanted->needs_code && !elf_has_code(candidate->elf))
        return "only debug information";
    return wanted->needs_dwarf && !elf_file_has_dwarf(candidate) ? "no DWARF" : NULL;
}

static ElfFile *try_place(const char *root, const char *path, const struct wanted *wanted,
                          GString *tried)
{
    g_autofree char *full = g_strconcat(root ? root : "", path, NULL);
    errno = 0;
    g_autoptr(ElfFile) candidate =
        elf_file_open(full, wanted->must_not_map ? ELF_C_READ : ELF_C_READ_MMAP);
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
            ? debuginfod_fetch(search->debuginfod,
                               wanted->needs_code ? DEBUGINFOD_PROGRAM : DEBUGINFOD_DEBUG_FILE,
                               wanted->build_id, search->tried)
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

char *debug_file_in_perfs_cache(const char *build_id, const char *name)
{
    const char *chosen = g_getenv("PERF_BUILDID_DIR");
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".debug", NULL);
    return g_strdup_printf("%s/.build-id/%.2s/%s%s%s", chosen ? chosen : usual, build_id,
                           build_id + strnlen(build_id, 2), *name ? "/" : "", name);
}

ElfFile *debug_file_find(const ElfFile *module, const struct debug_search *search)
{
    g_autofree char *build_id = elf_build_id(module->elf);
    struct wanted wanted = {build_id, .must_not_map = search->must_not_map};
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
    g_autofree char *cached = build_id ? debug_file_in_perfs_cache(build_id, "debug") : NULL;
    if (cached && g_file_test(cached, G_FILE_TEST_EXISTS))
        g_ptr_array_add(places, g_steal_pointer(&cached));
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

ElfFile *debug_file_find_package(const ElfFile *module, const ElfFile *debug_file,
                                 const struct debug_search *search)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(places, g_strconcat(module->path, ".dwp", NULL));
    if (debug_file != module)
        g_ptr_array_add(places, g_strconcat(debug_file->path, ".dwp", NULL));
    g_ptr_array_add(places, g_strconcat(DEBUG_ROOT, module->path, ".dwp", NULL));
    return try_places(places, &(struct wanted){.is_any = true}, search);
}

static ElfFile *find_under(const char *directory, const char *path, const struct wanted *wanted,
                           GString *tried)
{
    g_autoptr(GPtrArray) places = places_by_build_id(directory, wanted->build_id);
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, " (deleted)"))
        *strrchr(name, ' ') = '\0';
    g_ptr_array_add(places, g_strconcat(directory, "/", name, ".debug", NULL));
    g_ptr_array_add(places, g_build_filename(directory, name, NULL));
    g_ptr_array_add(places, g_strconcat(directory, path, ".debug", NULL));
    g_ptr_array_add(places, g_strconcat(directory, path, NULL));

    ElfFile *found = try_places(places, wanted, &(struct debug_search){.tried = tried});
    /* A build tree may have it under any name. */
    g_autoptr(GDir) listing = found ? NULL : g_dir_open(directory, 0, NULL);
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (const char *entry; listing && !found && (entry = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(directory, entry, NULL);
        found = try_place(NULL, other, wanted, ignored);
    }
    return found;
}

ElfFile *debug_file_find_under(const char *directory, const char *path, const char *build_id,
                               bool needs_dwarf, GString *tried)
{
    return find_under(directory, path, &(struct wanted){build_id, .needs_dwarf = needs_dwarf},
                      tried);
}

static ElfFile *find_anywhere(const char *path, char *const *directories,
                              const struct wanted *wanted, const struct debug_search *search)
{
    ElfFile *found = path[0] == '/' ? try_place(NULL, path, wanted, search->tried) : NULL;
    for (; !found && directories && *directories; directories++)
        found = find_under(*directories, path, wanted, search->tried);
    g_autoptr(GPtrArray) places = places_by_build_id(DEBUG_ROOT, wanted->build_id);
    /* Before perf 4.8, the entry was the file itself. */
    static const char *const cached[] = {"elf", "vdso", "debug", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(cached); i++)
        g_ptr_array_add(places, debug_file_in_perfs_cache(wanted->build_id, cached[i]));
    return found ? found : try_places(places, wanted, search);
}

ElfFile *debug_file_find_build(const char *path, const char *build_id, char *const *directories,
                               const struct debug_search *search)
{
    struct wanted program = {build_id, .may_lack_names = true, .needs_code = true,
                             .must_not_map = search->must_not_map};
    struct wanted names = {build_id, .must_not_map = search->must_not_map};
    ElfFile *found = find_anywhere(path, directories, &program, search);
    return found ? found : find_anywhere(path, directories, &names, search);
}
