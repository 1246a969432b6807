#include "profiler/record/jit_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/record/proc_files.h"

struct jit_file *jit_file_new(uint32_t pid)
{
    struct proc_status status = {.own_pid = pid, .uid = getuid()};
    proc_read_status(pid, &status);
    int root = proc_open_foreign_root(pid);

    struct jit_file *file = g_new0(struct jit_file, 1);
    file->directory = root < 0 ? open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC)
                               : openat(root, "tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    file->uid = status.uid;
    file->start_time = proc_start_time(pid);
    file->problem = "missing";
    g_snprintf(file->map_name, sizeof(file->map_name), "perf-%u.map", status.own_pid);
    if (root >= 0)
        close(root);
    return file;
}

void jit_file_free(struct jit_file *file)
{
    if (file->directory >= 0)
        close(file->directory);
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

static int open_map(struct jit_file *file)
{
    struct stat status;
    if (fstatat(file->directory, file->map_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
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

bool jit_file_poll(struct jit_file *file, int *fd)
{
    struct stat status;
    if (*fd < 0)
        *fd = open_map(file);
    if (*fd < 0 || fstat(*fd, &status) < 0 || status.st_size == file->size)
        return false;
    file->size = status.st_size;
    return true;
}

bool jit_file_is_dump(const char *path)
{
    return g_pattern_match_simple("*/jit-*.dump", path);
}
