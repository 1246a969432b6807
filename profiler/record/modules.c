#include "profiler/record/modules.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmu/backend.h"
#include "profiler/record/mapped_file.h"
#include "profiler/record/proc_files.h"
#include "symbolize/elf_file.h"

enum {
    LARGEST_SNAPSHOT = 4 << 20,
    SNAPSHOT_BUDGET = 32 << 20,
    /* Up to this many, files are kept for the next process, which then need not wait for names. */
    MODULES_KEPT = 256,
    UNUSED_NS = 1500000000,
};

struct modules {
    size_t snapshot_bytes;
    EtlWriter *writer;
    uint32_t last_id;
    GHashTable *by_id, *by_identity;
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
    if (module->mounts_fd >= 0)
        close(module->mounts_fd);
    g_clear_pointer(&module->jit, jit_file_free);
    g_free(module->path);
    g_free(module->build_id);
    g_free(module);
}

static struct module *add_module(Modules *modules, const char *path, const char *build_id, int fd)
{
    struct module *module = g_new(struct module, 1);
    *module = (struct module){.id = ++modules->last_id,
                              .path = g_strdup(path),
                              .build_id = g_strdup(build_id),
                              .fd = fd,
                              .original_fd = fd,
                              .root_fd = -1,
                              .mounts_fd = -1,
                              .last_use = pmu_now()};
    g_hash_table_insert(modules->by_id, GUINT_TO_POINTER(module->id), module);
    meta_write(modules->writer, 0,
               &(struct meta){META_MODULE, .module = {module->id, path, build_id}});
    return module;
}

Modules *modules_new(EtlWriter *writer)
{
    Modules *modules = g_new0(Modules, 1);
    modules->writer = writer;
    modules->by_id = g_hash_table_new_full(NULL, NULL, NULL, module_free);
    modules->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    elf_version(EV_CURRENT);
    add_module(modules, "[kernel]", "", -1);
    return modules;
}

void modules_free(Modules *modules)
{
    g_hash_table_unref(modules->by_identity);
    g_hash_table_unref(modules->by_id);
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

static void find_data(struct module *module)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            module->code_bias = segment.p_vaddr - segment.p_offset;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_W) {
            module->data_start = module->data_end ? module->data_start : segment.p_vaddr;
            module->data_end = segment.p_vaddr + segment.p_memsz;
        }
    }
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
        module->mounts_fd = proc_open_mount_namespace(pid);
    module->original_fd = original_fd;
    module->modified = status.st_mtim;
    module->size = status.st_size;
    if (elf) {
        g_autofree char *name = g_path_get_basename(path);
        module->image = unwind_image_new(elf, fd, g_str_has_prefix(name, "ld-"));
        find_data(module);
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
    if (module)
        module->last_use = pmu_now();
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
    return g_hash_table_lookup(modules->by_id, GUINT_TO_POINTER(id));
}

static gboolean is_among(void *identity, void *module, void *set)
{
    return !module || g_hash_table_contains(set, module);
}

void modules_retire(Modules *modules, uint64_t now,
                    bool (*release)(void *context, const struct module *module), void *context)
{
    bool crowded = g_hash_table_size(modules->by_id) > MODULES_KEPT;
    g_autoptr(GHashTable) retired = g_hash_table_new_full(NULL, NULL, module_free, NULL);
    GHashTableIter all;
    void *item;
    for (g_hash_table_iter_init(&all, modules->by_id); g_hash_table_iter_next(&all, NULL, &item);) {
        const struct module *module = item;
        if (module->id == KERNEL_MODULE_ID || !(crowded || module->jit) ||
            module->last_use + UNUSED_NS > now || (module->jit && module->jit->heirs) ||
            !release(context, module))
            continue;
        if (module->fd != module->original_fd)
            modules->snapshot_bytes -= (size_t)module->size;
        if (module->jit)
            jit_heritage_drop(&module->jit->heritage);
        meta_write(modules->writer, 0, &(struct meta){META_RETIRED, .module = {module->id}});
        g_hash_table_add(retired, item);
        g_hash_table_iter_steal(&all);
    }
    if (crowded)
        g_hash_table_foreach_remove(modules->by_identity, is_among, retired);
}
