#include "profiler/record/replay/replay_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/problems.h"
#include "base/time_units.h"
#include "profiler/system/mapped_file.h"
#include "symbolize/debug_file.h"

struct replay_files {
    char *const *symbol_paths;
    Debuginfod *debuginfod;
    GHashTable *missing;  /* build ids that a whole search has not found */
    uint64_t end_unix_ns; /* 0 if the recording is another host's */
};

static bool keep_downloading(uint64_t bytes)
{
    return true;
}

ReplayFiles *replay_files_new(char *const *symbol_paths, const char *host, uint64_t end_unix_ns)
{
    ReplayFiles *files = g_new(ReplayFiles, 1);
    *files = (ReplayFiles){symbol_paths, debuginfod_new(keep_downloading),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_strcmp0(host, g_get_host_name()) == 0 ? end_unix_ns : 0};
    elf_version(EV_CURRENT);
    return files;
}

void replay_files_free(ReplayFiles *files)
{
    g_clear_pointer(&files->debuginfod, debuginfod_free);
    g_hash_table_unref(files->missing);
    g_free(files);
}

static int open_own_vdso(const struct event_mapping *mapping, const char *build_id)
{
    int fd = g_str_equal(mapping->path, "[vdso]") ? mapped_file_open_own_vdso() : -1;
    if (fd < 0 || elf_has_build_id(fd, build_id))
        return fd;
    close(fd);
    return -1;
}

static uint64_t in_ns(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

/* 0 unless this is the recording's host, and has a file there. A hard link, as perf makes, is no
 * change. */
static uint64_t time_of_change(const ReplayFiles *files, const char *path, uint64_t *inode)
{
    struct statx status = {0};
    if (!files->end_unix_ns || path[0] != '/' ||
        statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) < 0 ||
        !S_ISREG(status.stx_mode))
        return 0;
    *inode = status.stx_ino;
    return MAX(in_ns(status.stx_mtime), in_ns(status.stx_btime));
}

int replay_files_open(ReplayFiles *files, const struct event_mapping *mapping, uint64_t unix_ns,
                      const char **problem)
{
    g_autofree char *build_id = elf_build_id_to_hex(mapping->build_id, mapping->build_id_size);
    uint64_t inode = 0;
    uint64_t change = mapping->inode ? time_of_change(files, mapping->path, &inode) : 0;
    *problem = NO_BUILD_ID;
    if (!*build_id)
        return change && change < unix_ns && inode == mapping->inode
                   ? open(mapping->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                   : -1;
    *problem = "it was replaced while perf ran, so the build id is that of another file";
    if (change > unix_ns && change <= files->end_unix_ns)
        return -1;
    *problem = NO_SUCH_BUILD;
    if (g_hash_table_contains(files->missing, build_id))
        return -1;
    int fd = open_own_vdso(mapping, build_id);
    if (fd >= 0)
        return fd;

    g_autoptr(GString) tried = g_string_new(NULL);
    g_autoptr(ElfFile) file =
        debug_file_find_build(mapping->path, build_id, files->symbol_paths,
                              &(struct debug_search){NULL, files->debuginfod, tried, true});
    if (file)
        fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    if (file || strstr(tried->str, g_strerror(EMFILE)))
        *problem = OUT_OF_DESCRIPTORS;
    else
        g_hash_table_add(files->missing, g_steal_pointer(&build_id));
    return fd;
}
