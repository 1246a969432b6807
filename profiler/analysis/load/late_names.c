#include "profiler/analysis/load/late_names.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pmu/backend.h"
#include "profiler/naming/namer.h"
#include "profiler/trace/etl_writer.h"
#include "symbolize/debug_file.h"

static void module_clear(void *data)
{
    struct module *module = data;
    if (module->path)
        close(module->fd);
    g_free(module->path);
}

static ElfFile *search(const struct profile_module *wanted, char *const *directories,
                       bool needs_dwarf, GString *tried)
{
    ElfFile *file = NULL;
    for (; *wanted->build_id && *directories && !file; directories++) {
        g_autofree char *directory = g_canonicalize_filename(*directories, NULL);
        file = debug_file_find_under(directory, wanted->path, wanted->build_id, needs_dwarf, tried);
    }
    return file;
}

static void find_file(Profile *profile, struct profile_module *wanted, char *const *directories,
                      struct module *found)
{
    g_autoptr(GString) tried = g_string_new(wanted->names_tried);
    if (!*wanted->build_id)
        g_string_append(tried, "--symbol-path: without a build id, no file can be told to match\n");

    g_autoptr(ElfFile) file = search(wanted, directories, true, tried);
    wanted->names_tried = profile_keep(profile, tried->str);
    if (!file)
        file = search(wanted, directories, false, tried);
    if (file)
        *found = (struct module){.id = wanted->id,
                                 .path = g_strdup(file->path),
                                 .fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0),
                                 .original_fd = -1,
                                 .root_fd = -1,
                                 .has_bias = wanted->has_bias,
                                 .bias = wanted->bias};
}

static void ask(const Profile *profile, const GArray *modules, EtlWriter *answers)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    Namer *namer = namer_new(answers, epoll_fd, NAMER_STALL_LIMIT_NS);
    for (guint i = 0; i < profile->code.locations->len; i++) {
        const struct location *location = profile_location(profile, i);
        const struct module *module = &g_array_index(modules, struct module, location->module);
        if (module->path)
            namer_want(namer, module, location->offset);
    }
    namer_hurry(namer, true);
    for (namer_pump(namer, pmu_now()); namer_busy_with(namer); namer_pump(namer, pmu_now()))
        epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, 1000);
    namer_free(namer);
    close(epoll_fd);
}

static void apply_answers(Profile *profile, CodeLoader *code, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(EtlReader) reader = etl_reader_open(path, NULL);
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func(g_free);
    struct meta meta;
    for (const struct etl_record *record; reader && (record = etl_reader_next(reader));)
        if (meta_parse(record, profile->text, arrays, &meta) && meta.kind != META_UNNAMED)
            code_loader_apply(code, &meta);
}

void late_names_add(Profile *profile, CodeLoader *code, char *const *directories)
{
    g_autoptr(GArray) modules = g_array_new(false, true, sizeof(struct module));
    g_array_set_clear_func(modules, module_clear);
    g_array_set_size(modules, profile->code.modules->len);
    g_autofree bool *searched = g_new0(bool, profile->code.modules->len);

    for (guint i = 0; profile->tells.names && i < profile->code.locations->len; i++) {
        uint32_t index = profile_location(profile, i)->module;
        struct profile_module *module = profile_module(profile, index);
        if (!searched[index] && module->path[0] == '/' &&
            !g_str_equal(module->names_source, "dwarf"))
            find_file(profile, module, directories, &g_array_index(modules, struct module, index));
        searched[index] = true;
    }

    /* The helper's answers are trace records, so they go through a small trace of their own. */
    int fd = memfd_create("names", MFD_CLOEXEC);
    g_autoptr(EtlWriter) answers =
        etl_writer_new(fd, &(struct etl_writer_options){.cpu_count = 1}, NULL);
    if (answers) {
        ask(profile, modules, answers);
        etl_writer_flush_all(answers, NULL);
        apply_answers(profile, code, fd);
    }
    close(fd);
}
