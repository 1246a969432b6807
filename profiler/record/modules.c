#include "profiler/record/modules.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/record/mapped_file.h"
#include "profiler/record/proc_files.h"
#include "symbolize/elf_file.h"

enum {
    LARGEST_SNAPSHOT = 4 << 20,
    SNAPSHOT_BUDGET = 32 << 20,
};

struct modules {
    size_t snapshot_bytes;
    EtlWriter *writer;
    GPtrArray *by_id; /* from id 1 */
    GHashTable *by_identity;
    GHashTable *namespaces; /* a descriptor by inode, for each mount namespace that has a module */
};

static void module_free(void *data)
{
    struct module *module = data;
    g_clear_pointer(&module->image, unwind_image_free);
    elf_end(module->elf);
    if (module->fd >= 0)
        close(module->fd);
    if (module->original_fd != module->fd && module->original_fd >= 0)
        close(module->original_fd);
    if (module->root_fd >= 0)
        close(module->root_fd);
    g_clear_pointer(&module->jit, jit_file_free);
    g_free(module->path);
    g_free(module->build_id);
    g_free(module);
}

static struct module *add_module(Modules *modules, const char *path, const char *build_id, int fd)
{
    struct module *module = g_new(struct module, 1);
    *module = (struct module){.id = modules->by_id->len + 1,
                              .path = g_strdup(path),
                              .build_id = g_strdup(build_id),
                              .fd = fd,
                              .original_fd = fd,
                              .root_fd = -1};
    g_ptr_array_add(modules->by_id, module);
    meta_write(modules->writer, 0,
               &(struct meta){META_MODULE, .module = {module->id, path, build_id}});
    return module;
}

static void close_pointer(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

Modules *modules_new(EtlWriter *writer)
{
    Modules *modules = g_new0(Modules, 1);
    modules->writer = writer;
    modules->by_id = g_ptr_array_new_with_free_func(module_free);
    modules->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    modules->namespaces = g_hash_table_new_full(NULL, NULL, NULL, close_pointer);
    elf_version(EV_CURRENT);
    add_module(modules, "[kernel]", "", -1);
    return modules;
}

void modules_free(Modules *modules)
{
    g_hash_table_unref(modules->namespaces);
    g_hash_table_unref(modules->by_identity);
    g_ptr_array_unref(modules->by_id);
    g_free(modules);
}

/* `cp` over a file keeps its inode, and our descriptor then shows the new contents. */
static bool was_rewritten(const struct module *module)
{
    struct stat now;
    if (fstat(module->original_fd, &now) < 0 || (now.st_mtim.tv_sec == module->modified.tv_sec &&
                                                 now.st_mtim.tv_nsec == module->modified.tv_nsec))
        return false;
    return now.st_size != module->size || !elf_has_build_id(module->original_fd, module->build_id);
}

bool module_is_stale(const struct module *module)
{
    return !module->jit && module->fd == module->original_fd && was_rewritten(module);
}

/* A copy of a small file that a build might overwrite before it is named, or else `fd` itself. */
static int snapshot(Modules *modules, int fd, const char *path)
{
    struct stat status;
    if (path[0] != '/' || g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/lib") ||
        fstat(fd, &status) < 0 || status.st_size > LARGEST_SNAPSHOT ||
        modules->snapshot_bytes + (size_t)status.st_size > SNAPSHOT_BUDGET)
        return fd;

    int copy = memfd_create("snapshot", MFD_CLOEXEC);
    if (copy < 0)
        return fd;
    if (sendfile(copy, fd, &(off_t){0}, (size_t)status.st_size) != status.st_size) {
        close(copy);
        return fd;
    }
    modules->snapshot_bytes += (size_t)status.st_size;
    return copy;
}

/* Debug files are looked for later, when a container may have ended. */
static void hold_mounts(Modules *modules, uint32_t pid)
{
    struct stat status = {0};
    int fd = proc_open_mount_namespace(pid);
    if (fd >= 0 && fstat(fd, &status) == 0)
        g_hash_table_insert(modules->namespaces, GSIZE_TO_POINTER(status.st_ino),
                            GINT_TO_POINTER(fd));
}

static struct module *open_module(Modules *modules, uint32_t pid, const struct pmu_mmap *mmap,
                                  const char *build_id)
{
    const char *problem;
    int original_fd = mapped_file_open(pid, mmap, &problem);
    char magic[SELFMAG];
    if (original_fd >= 0 &&
        (pread(original_fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)) {
        close(original_fd);
        return NULL;
    }
    struct stat status = {0};
    fstat(original_fd, &status);
    int fd = snapshot(modules, original_fd, mmap->path);
    /* Read, not mapped: a mapped file that someone truncates would kill the recorder. */
    Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    g_autofree char *own_build_id = elf && !*build_id ? elf_build_id(elf) : NULL;

    const char *path = mmap->path;
    struct module *module = add_module(modules, path, own_build_id ? own_build_id : build_id, fd);
    module->elf = elf;
    module->root_fd = proc_open_foreign_root(pid);
    if (module->root_fd >= 0)
        hold_mounts(modules, pid);
    module->original_fd = original_fd;
    module->modified = status.st_mtim;
    module->size = status.st_size;
    if (elf) {
        g_autofree char *name = g_path_get_basename(path);
        module->image = unwind_image_new(elf, fd, g_str_has_prefix(name, "ld-"));
    } else {
        meta_write(modules->writer, 0,
                   &(struct meta){META_NAMING, .naming = {module->id, "none", "", problem}});
    }
    return module;
}

struct module *modules_intern(Modules *modules, uint32_t pid, const struct pmu_mmap *mmap)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                            "[heap",  "[stack",    "[anon"};
    for (size_t i = 0; i < G_N_ELEMENTS(anonymous); i++)
        if (g_str_has_prefix(mmap->path, anonymous[i]))
            return NULL;

    g_autofree char *build_id = build_id_to_hex(mmap->build_id, mmap->build_id_size);
    bool is_low_vdso = g_str_equal(mmap->path, "[vdso]") && mmap->start <= UINT32_MAX;
    g_autofree char *identity =
        g_strdup_printf("%s %" PRIu64 " %d %s", build_id, mmap->inode, is_low_vdso, mmap->path);

    struct module *module = g_hash_table_lookup(modules->by_identity, identity);
    if (!module || was_rewritten(module)) {
        module = open_module(modules, pid, mmap, build_id);
        g_hash_table_replace(modules->by_identity, g_steal_pointer(&identity), module);
    }
    return module;
}

struct module *modules_add_jit(Modules *modules, uint32_t pid, struct jit_heritage heritage)
{
    struct module *module = add_module(modules, "[jit]", "", -1);
    module->jit = jit_file_new(pid, heritage);
    return module;
}

void modules_set_jitdump(struct module *module, uint32_t pid, const struct pmu_mmap *mmap)
{
    const char *problem;
    if (!module->jit->is_dump)
        jit_file_set_dump(module->jit, mapped_file_open(pid, mmap, &problem));
}

struct module *modules_get(const Modules *modules, uint32_t id)
{
    return modules->by_id->pdata[id - 1];
}
