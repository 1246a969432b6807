#include "profiler/naming/jit_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/system/proc.h"

struct jit_heritage jit_heritage_hold(struct jit_heritage heritage)
{
    if (heritage.parent)
        heritage.parent->heirs++;
    return heritage;
}

void jit_heritage_drop(struct jit_heritage *heritage)
{
    if (heritage->parent)
        heritage->parent->heirs--;
    heritage->parent = NULL;
}

struct jit_file *jit_file_new(uint32_t pid, struct jit_heritage heritage)
{
    struct proc_status status = {.own_pid = pid, .uid = getuid()};
    proc_read_status(pid, &status);
    int root = proc_open_foreign_root(pid);

    struct jit_file *file = g_new0(struct jit_file, 1);
    if (root >= 0)
        file->directory = openat(root, "tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    else
        file->directory = pid ? open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    file->heritage = jit_heritage_hold(heritage);
    file->uid = status.uid;
    file->start_time = proc_start_time(pid);
    g_snprintf(file->map_name, sizeof(file->map_name), "perf-%u.map", status.own_pid);
    if (root >= 0)
        close(root);
    return file;
}

void jit_file_free(struct jit_file *file)
{
    if (file->directory >= 0)
        close(file->directory);
    for (size_t i = 0; i < file->fd_count; i++)
        close(file->fds[i]);
    g_clear_pointer(&file->tables, jit_tables_free);
    g_free(file);
}

static const char *objection_to(const struct jit_file *file, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return "not a regular file";
    if (status->st_uid != file->uid && status->st_uid != 0)
        return "belongs to another user";
    return status->st_mtime < file->start_time ? "older than the process" : NULL;
}

/* -1 if there is none, or it is open already. */
static int open_map(struct jit_file *file)
{
    struct stat status;
    struct stat newest;
    if (fstatat(file->directory, file->map_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (file->fd_count && fstat(file->fds[file->fd_count - 1], &newest) == 0 &&
         newest.st_ino == status.st_ino))
        return -1;
    file->problem = objection_to(file, &status);
    if (file->problem)
        return -1;

    /* Judged again once open, since it can be swapped in between. */
    int fd =
        openat(file->directory, file->map_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    file->problem =
        fd < 0 || fstat(fd, &status) < 0 ? g_strerror(errno) : objection_to(file, &status);
    if (file->problem && fd >= 0)
        close(fd);
    return file->problem ? -1 : fd;
}

static void keep(struct jit_file *file, int fd)
{
    if (fd < 0)
        return;
    if (file->fd_count == JIT_MOST_FILES) {
        close(file->fds[0]);
        memmove(file->fds, file->fds + 1, --file->fd_count * sizeof(int));
    }
    file->fds[file->fd_count++] = fd;
}

void jit_file_set_dump(struct jit_file *file, int fd)
{
    if (fd < 0)
        return;
    while (file->fd_count)
        close(file->fds[--file->fd_count]);
    keep(file, fd);
    file->is_dump = true;
    file->tables = jit_tables_new();
}

size_t jit_file_descriptors(const struct jit_file *file, int fds[JIT_MOST_FILES],
                            uint64_t until[JIT_MOST_FILES])
{
    size_t count = 0;
    for (uint64_t limit = UINT64_MAX; file; file = file->heritage.parent) {
        for (size_t i = file->fd_count; i-- > 0 && count < JIT_MOST_FILES; count++) {
            fds[count] = file->fds[i];
            until[count] = limit;
        }
        limit = file->heritage.fork_time;
    }
    return count;
}

bool jit_file_poll(struct jit_file *file)
{
    uint64_t before = file->state;
    file->state = 0;
    for (struct jit_file *each = file; each; each = each->heritage.parent)
        if (!each->is_dump)
            keep(each, open_map(each));

    int fds[JIT_MOST_FILES];
    uint64_t until[JIT_MOST_FILES];
    for (size_t i = jit_file_descriptors(file, fds, until); i-- > 0;) {
        struct stat status;
        if (fstat(fds[i], &status) == 0)
            file->state = file->state * 31 + status.st_ino + (uint64_t)status.st_size +
                          (uint64_t)status.st_mtim.tv_sec * SECOND +
                          (uint64_t)status.st_mtim.tv_nsec;
    }
    return file->state != before;
}

bool jit_file_is_dump(const char *path)
{
    return g_pattern_match_simple("*/jit-*.dump", path);
}
