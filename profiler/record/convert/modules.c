#include "profiler/record/convert/modules.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pair_map.h"
#include "base/time_units.h"
#include "profiler/naming/embedded_file.h"
#include "symbolize/elf_file.h"

enum {
    /* A file that a build might overwrite before it is named is copied at once, if it is small. */
    LARGEST_EARLY_COPY = 4 << 20,
    EARLY_COPY_BUDGET = 32 << 20,
    /* One that is deleted while it waits for names is copied then. The rings fill meanwhile. */
    LARGEST_LATE_COPY = 64 << 20,
    LATE_COPY_BUDGET = 256 << 20,
    INSTALLED_KEPT = 256,
    UNUSED_NS = 400 * MS,
    REVIEW_INTERVAL_NS = 250 * MS,
    SPARE_DESCRIPTORS = 12, /* for /proc, the symbol helper and the trace */
};

#define SMALLEST_PAGE UINT64_C(4096)

struct modules {
    size_t copied_bytes;
    EtlWriter *writer;
    const struct world *world;
    module_release *release;
    void *context;
    uint32_t last_id;
    GHashTable *by_id, *by_identity;
    GHashTable *leaving;      /* the unused ones that will not be kept */
    struct pair_map searched; /* up to which page a file has no library inside, by inode and path */
    uint64_t review_time;
};

static struct module *add_module(Modules *modules, struct module *module)
{
    module->id = ++modules->last_id;
    g_hash_table_insert(modules->by_id, GUINT_TO_POINTER(module->id), module);
    meta_write(modules->writer, 0,
               &(struct meta){META_MODULE, .module = {module->id, module->path, module->build_id,
                                                      module_language(module), module->kind}});
    if (module->problem)
        meta_write(
            modules->writer, 0,
            &(struct meta){META_NAMING, .naming = {module->id, "none", "", module->problem}});
    return module;
}

Modules *modules_new(EtlWriter *writer, const struct world *world, module_release *release,
                     void *context)
{
    Modules *modules = g_new(Modules, 1);
    *modules =
        (Modules){.writer = writer,
                  .world = world,
                  .release = release,
                  .context = context,
                  .by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)module_free),
                  .by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .leaving = g_hash_table_new(NULL, NULL)};
    elf_version(EV_CURRENT);
    struct module *kernel = module_new(FRAME_KERNEL, KERNEL_PATH, "");
    kernel->problem = world->is_live ? NULL : "it is not the kernel that runs here";
    add_module(modules, kernel)->users = 1;
    return modules;
}

void modules_free(Modules *modules)
{
    pair_map_clear(&modules->searched);
    g_hash_table_unref(modules->leaving);
    g_hash_table_unref(modules->by_identity);
    g_hash_table_unref(modules->by_id);
    g_free(modules);
}

static void copy_file(Modules *modules, struct module *module, bool keep_original, off_t largest,
                      size_t budget)
{
    if (module->size <= largest && modules->copied_bytes + (size_t)module->size <= budget &&
        module_copy_file(module, keep_original)) {
        module->copied_bytes = (size_t)module->size;
        modules->copied_bytes += module->copied_bytes;
    }
}

static gboolean is_among(void *identity, void *module, void *set)
{
    return !module || g_hash_table_contains(set, module);
}

/* Of those that are leaving: the deleted ones, and all that have been unused since `time`. */
static void retire_leaving(Modules *modules, uint64_t time)
{
    g_autoptr(GHashTable) retired =
        g_hash_table_new_full(NULL, NULL, (GDestroyNotify)module_free, NULL);
    GHashTableIter all;
    void *item;
    for (g_hash_table_iter_init(&all, modules->leaving);
         g_hash_table_iter_next(&all, &item, NULL);) {
        struct module *module = item;
        if (module->users > 0) {
            g_hash_table_iter_remove(&all);
            continue;
        }
        if ((module->last_use > time && !module_is_deleted(module)) ||
            (module->jit && module->jit->heirs))
            continue;
        if (modules->release && !modules->release(modules->context, module)) {
            if (module->elf && !module_is_copy(module))
                copy_file(modules, module, false, LARGEST_LATE_COPY, LATE_COPY_BUDGET);
            continue;
        }
        modules->copied_bytes -= module->copied_bytes;
        if (module->jit)
            jit_heritage_drop(&module->jit->heritage);
        meta_write(modules->writer, 0, &(struct meta){META_RETIRED, .module = {module->id}});
        g_hash_table_add(retired, module);
        g_hash_table_steal(modules->by_id, GUINT_TO_POINTER(module->id));
        g_hash_table_iter_remove(&all);
    }
    if (g_hash_table_size(retired) > 0)
        g_hash_table_foreach_remove(modules->by_identity, is_among, retired);
}

static bool may_be_kept(const struct module *module)
{
    return module->elf && module_is_installed(module) && module->root_fd < 0 &&
           (module->is_on_root_mount || module->path[0] != '/');
}

void modules_drop_user(Modules *modules, struct module *module)
{
    if (--module->users > 0)
        return;
    module->last_use = world_now(modules->world);
    if (!may_be_kept(module))
        g_hash_table_add(modules->leaving, module);
}

static void review_kept(Modules *modules, bool is_crowded)
{
    GHashTableIter all;
    void *module;
    for (g_hash_table_iter_init(&all, modules->by_id); g_hash_table_iter_next(&all, NULL, &module);)
        if (((struct module *)module)->users == 0 && (is_crowded || module_is_deleted(module)))
            g_hash_table_add(modules->leaving, module);
}

void modules_retire(Modules *modules, uint64_t now)
{
    if (now >= modules->review_time + REVIEW_INTERVAL_NS) {
        review_kept(modules,
                    g_hash_table_size(modules->by_id) - g_hash_table_size(modules->leaving) >
                        INSTALLED_KEPT);
        modules->review_time = now;
    }
    if (g_hash_table_size(modules->leaving) > 0)
        retire_leaving(modules, now - UNUSED_NS);
}

static gboolean is_shelved(void *identity, void *module, void *unused)
{
    return module && ((struct module *)module)->shelved;
}

/* However far the names lag behind, files that only wait for them must not use up the limit. */
static void free_descriptors(Modules *modules)
{
    review_kept(modules, true);
    retire_leaving(modules, UINT64_MAX);
    GHashTableIter all;
    void *item;
    for (g_hash_table_iter_init(&all, modules->leaving);
         g_hash_table_iter_next(&all, &item, NULL);) {
        struct module *module = item;
        if (module->elf && module_is_copy(module))
            module_shelve(module);
    }
    g_hash_table_foreach_remove(modules->by_identity, is_shelved, NULL);
}

/* A new descriptor has the lowest free number, so that tells how many are left. */
static int open_sparingly(const struct world *world, uint32_t pid, const struct event_mapping *mmap,
                          const char **problem)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int fd = world->open_mapped_file(world->context, pid, mmap, problem);
    if (fd < 0 || (rlim_t)fd + MIN(SPARE_DESCRIPTORS, limit.rlim_cur / 8) < limit.rlim_cur)
        return fd;
    close(fd);
    *problem = OUT_OF_DESCRIPTORS;
    return -1;
}

static struct module *open_module(Modules *modules, uint32_t pid, const struct event_mapping *mmap,
                                  const char *build_id)
{
    const char *problem;
    int fd = open_sparingly(modules->world, pid, mmap, &problem);
    if (fd < 0 && g_str_equal(problem, OUT_OF_DESCRIPTORS)) {
        free_descriptors(modules);
        fd = open_sparingly(modules->world, pid, mmap, &problem);
    }
    char magic[SELFMAG];
    if (fd >= 0 &&
        (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)) {
        close(fd);
        return NULL;
    }

    struct module *module = module_new(FRAME_NATIVE, mmap->path, build_id);
    if (fd >= 0)
        module_take_file(module, fd);
    if (fd >= 0 && modules->world->is_live)
        module_take_root(module, pid);
    if (!module->elf)
        module->problem = fd < 0 ? problem : "its ELF header is damaged";
    else if (!elf_has_code(module->elf))
        module_place_debug_file(module, mmap->file_offset, mmap->size);
    if (!module->elf && !module->problem)
        module->problem = "only its debug file was found, which does not fit its mapping";
    if (module->elf && !*build_id && !modules->world->is_live && mmap->inode) {
        module->problem = NO_BUILD_ID; /* see replay_files.h */
        *module->build_id = '\0';
    }
    /* Without a build id, a file is known by its inode, which nothing else gets while it is open.
     */
    if (module->elf && !module_is_installed(module))
        copy_file(modules, module, !*build_id, LARGEST_EARLY_COPY, EARLY_COPY_BUDGET);
    return add_module(modules, module);
}

static struct module *open_embedded(Modules *modules, uint32_t pid,
                                    const struct event_mapping *mmap)
{
    /* A compiler may map its code from a file, again and again. */
    uint32_t *searched = pair_map_slot(&modules->searched, mmap->inode, g_str_hash(mmap->path));
    uint64_t start;
    int fd = mmap->file_offset > *searched * SMALLEST_PAGE
                 ? open_sparingly(modules->world, pid, mmap, &(const char *){NULL})
                 : -1;
    int copy =
        fd >= 0 ? embedded_file_copy(fd, mmap->file_offset, *searched * SMALLEST_PAGE, &start) : -1;
    if (copy < 0) {
        *searched = MAX(*searched, (uint32_t)(mmap->file_offset / SMALLEST_PAGE));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("%s@0x%" PRIx64, mmap->path, start);
    struct module *module = module_new(FRAME_NATIVE, path, "");
    module_take_file(module, copy);
    module_take_container(module, fd, start);
    return add_module(modules, module);
}

static bool is_current(const struct module *module, const struct event_mapping *mmap)
{
    if (module->problem)
        return !g_str_equal(module->problem, OUT_OF_DESCRIPTORS) &&
               !g_str_equal(module->path, "[vdso]");
    return module->original_fd >= 0 ? !module_was_rewritten(module) : mmap->build_id_size > 0;
}

struct module *modules_intern(Modules *modules, uint32_t pid, const struct event_mapping *mmap)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                            "[heap",  "[stack",    "[anon"};
    for (size_t i = 0; i < G_N_ELEMENTS(anonymous); i++)
        if (g_str_has_prefix(mmap->path, anonymous[i]))
            return NULL;

    g_autofree char *build_id = elf_build_id_to_hex(mmap->build_id, mmap->build_id_size);
    bool is_low_vdso = g_str_equal(mmap->path, "[vdso]") && mmap->start <= UINT32_MAX;
    g_autofree char *identity =
        g_strdup_printf("%s %" PRIu64 " %d %s", build_id, mmap->inode, is_low_vdso, mmap->path);

    struct module *module = g_hash_table_lookup(modules->by_identity, identity);
    if (!module || !is_current(module, mmap)) {
        module = open_module(modules, pid, mmap, build_id);
        g_hash_table_replace(modules->by_identity, g_strdup(identity), module);
    }
    if (mmap->file_offset == 0 ||
        (module && (!module->elf || module_has_offset(module, mmap->file_offset))))
        return module;

    g_autofree char *part = g_strdup_printf("%" PRIu64 " in %s", mmap->file_offset, identity);
    struct module *embedded = g_hash_table_lookup(modules->by_identity, part);
    if (!embedded || !is_current(embedded, mmap)) {
        embedded = open_embedded(modules, pid, mmap);
        g_hash_table_replace(modules->by_identity, g_steal_pointer(&part), embedded);
    }
    if (embedded && module && module->users == 0) { /* so that it is let go of again */
        module->users++;
        modules_drop_user(modules, module);
    }
    return embedded ? embedded : module;
}

struct module *modules_add_jit(Modules *modules, uint32_t pid, struct jit_heritage heritage)
{
    struct module *module = module_new(FRAME_GENERATED, "[jit]", "");
    module->problem =
        modules->world->is_live ? NULL : "generated code, for which perf.data has no names";
    add_module(modules, module);
    module->jit = jit_file_new(modules->world->is_live ? pid : 0, heritage);
    return module;
}

struct module *modules_add_kernel_part(Modules *modules, const struct event_mapping *part)
{
    g_autofree char *build_id = elf_build_id_to_hex(part->build_id, part->build_id_size);
    bool is_proper = g_str_equal(part->path, KERNEL_PATH);
    struct module *module =
        is_proper ? modules_get(modules, KERNEL_MODULE_ID)
                  : add_module(modules, module_new(FRAME_KERNEL, part->path, build_id));
    module->users = 1;
    if (module->fd >= 0)
        return module;
    const char *problem;
    module->fd =
        modules->world->open_mapped_file(modules->world->context, KERNEL_PID, part, &problem);
    module->problem = module->fd < 0 ? problem : NULL;
    meta_write(modules->writer, 0,
               &(struct meta){META_NAMING, .naming = {module->id, "none", "", module->problem}});
    return module;
}

struct module *modules_add_unknown_kernel(Modules *modules)
{
    struct module *module = module_new(FRAME_KERNEL, "[unknown]", "");
    module->problem = "it is kernel code for which no mapping was recorded";
    module->users = 1;
    return add_module(modules, module);
}

uint32_t modules_add_script(Modules *modules, const char *path, const char *problem)
{
    struct module *module = add_module(modules, module_new(FRAME_INTERPRETED, path, ""));
    module->users = 1;
    meta_write(modules->writer, 0,
               &(struct meta){META_NAMING,
                              .naming = {module->id, problem ? "none" : "runtime", "", problem}});
    return module->id;
}

void modules_set_jitdump(const Modules *modules, struct module *module, uint32_t pid,
                         const struct event_mapping *mmap)
{
    const char *problem;
    if (!module->jit->is_dump)
        jit_file_set_dump(module->jit, modules->world->open_mapped_file(modules->world->context,
                                                                        pid, mmap, &problem));
}

struct module *modules_get(const Modules *modules, uint32_t id)
{
    return g_hash_table_lookup(modules->by_id, GUINT_TO_POINTER(id));
}
