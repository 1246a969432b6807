#include "profiler/record/file/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/record/file/backups.h"
#include "profiler/system/invoker.h"
#include "profiler/trace/etl_reader.h"

#define BUSY "another recording is writing it. Let that end, or choose another name with -o."

struct trace_file {
    int fd, draft_fd; /* either may be -1 */
    char *path, *draft_path;
    char *absolute_path; /* in case the working directory is deleted */
    struct backups backups;
};

/* Such as /dev/stdout, however the path is spelt. Moving one aside would break the system. */
static bool is_system_link(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *real = realpath(directory, NULL);
    return real && (g_str_equal(real, "/dev") || g_str_has_prefix(real, "/proc/"));
}

static bool leads_to(const char *path, int fd)
{
    struct stat named;
    struct stat opened;
    return lstat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

static bool is_locked(const char *path)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return false;
    bool is_taken = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_taken;
}

void trace_file_drop_draft(const TraceFile *file, int fd)
{
    if (leads_to(file->draft_path, fd))
        unlink(file->draft_path);
}

static void drop_draft(TraceFile *file)
{
    if (file->draft_fd < 0)
        return;
    trace_file_drop_draft(file, file->draft_fd);
    close(file->draft_fd);
    file->draft_fd = -1;
}

/* All recorders use the same name for it, so that only one gets it. False with errno set. */
static bool open_draft(TraceFile *file)
{
    g_autofree char *directory = g_path_get_dirname(file->path);
    g_autofree char *name = g_path_get_basename(file->path);
    g_free(file->draft_path);
    file->draft_path = g_strconcat(directory, "/.", name, ".draft", NULL);
    if (!is_locked(file->draft_path))
        unlink(file->draft_path); /* of a recorder that was killed */
    file->draft_fd = open(file->draft_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->draft_fd < 0)
        return false;
    flock(file->draft_fd, LOCK_EX);
    invoker_give_file(file->draft_fd);
    if (leads_to(file->draft_path, file->draft_fd))
        return true;
    drop_draft(file); /* another one took it for stale before it was locked */
    errno = EEXIST;
    return false;
}

/* Returns NULL, or the problem for the caller to free. */
static char *open_for_writing(TraceFile *file)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;

    if (exists && S_ISDIR(status.st_mode))
        return g_strdup(g_strerror(EISDIR));
    /* Merely opening a device can set it off, so nobody else may choose one for us. */
    struct stat entry;
    bool is_link = lstat(file->path, &entry) == 0 && S_ISLNK(entry.st_mode);
    if (exists && S_ISCHR(status.st_mode) &&
        !(is_link && entry.st_uid && entry.st_uid != geteuid())) {
        file->fd = open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->fd < 0 ? g_strdup(g_strerror(errno)) : NULL;
    }
    if (g_str_equal(file->path, "-") || (is_link && is_system_link(file->path)) ||
        (exists && !S_ISREG(status.st_mode)))
        return g_strdup("a trace needs a regular file, because its header is updated as it grows");
    if (g_str_has_suffix(file->path, "/"))
        return g_strdup(g_strerror(ENOENT));

    if (!open_draft(file))
        return g_strdup(errno == EEXIST ? BUSY : g_strerror(errno));
    return is_locked(file->path) ? g_strdup(BUSY) : backups_survey(&file->backups, file->path);
}

TraceFile *trace_file_create(const char *path, GError **error)
{
    g_autoptr(TraceFile) file = g_new(TraceFile, 1);
    *file =
        (TraceFile){-1, -1, g_strdup(path), .absolute_path = g_canonicalize_filename(path, NULL)};
    g_autofree char *problem = *path ? open_for_writing(file) : g_strdup("the name is empty");
    if (problem) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "cannot write '%s': %s", path,
                    problem);
        return NULL;
    }
    return g_steal_pointer(&file);
}

void trace_file_free(TraceFile *file)
{
    drop_draft(file);
    if (file->fd >= 0)
        close(file->fd);
    backups_clear(&file->backups);
    g_free(file->path);
    g_free(file->draft_path);
    g_free(file->absolute_path);
    g_free(file);
}

void trace_file_disown(TraceFile *file)
{
    close(file->draft_fd);
    file->draft_fd = -1;
    trace_file_free(file);
}

int trace_file_fd(const TraceFile *file)
{
    return file->fd >= 0 ? file->fd : file->draft_fd;
}

uint64_t trace_file_size(const TraceFile *file)
{
    struct stat status;
    return fstat(trace_file_fd(file), &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool trace_file_is_regular(const TraceFile *file)
{
    struct stat status;
    return fstat(trace_file_fd(file), &status) == 0 && S_ISREG(status.st_mode);
}

static void move_to(TraceFile *file, char *path)
{
    g_free(file->path);
    file->path = path;
}

/* False with errno set. */
static bool make_way(const TraceFile *file)
{
    if (file->fd < 0)
        return backups_rotate(&file->backups, file->path);
    bool is_free = leads_to(file->path, file->fd) || lstat(file->path, &(struct stat){0}) < 0;
    errno = EEXIST;
    return is_free;
}

bool trace_file_publish(TraceFile *file, GError **error)
{
    if (file->draft_fd < 0)
        return true;
    /* A draft that was deleted already is saved by trace_file_finish(). */
    bool is_in_place = !leads_to(file->draft_path, file->draft_fd) ||
                       (make_way(file) && rename(file->draft_path, file->path) == 0);
    if (!is_in_place) {
        const char *problem = g_strerror(errno);
        char *other = g_strconcat(file->path, ".XXXXXX", NULL);
        close(g_mkstemp(other));
        (void)rename(file->draft_path, other);
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "cannot replace '%s': %s. The trace goes to '%s'.", file->path, problem, other);
        move_to(file, other);
    }
    if (file->fd >= 0)
        close(file->fd);
    file->fd = file->draft_fd;
    file->draft_fd = -1;
    return is_in_place;
}

int trace_file_redraft(TraceFile *file)
{
    drop_draft(file);
    if (open_draft(file) || errno != ENOENT)
        return file->draft_fd;
    g_autofree char *directory = g_path_get_dirname(file->absolute_path);
    g_mkdir_with_parents(directory, 0777);
    move_to(file, g_strdup(file->absolute_path));
    open_draft(file);
    return file->draft_fd;
}

static bool save_again(TraceFile *file)
{
    off_t size = (off_t)trace_file_size(file);
    if (trace_file_redraft(file) < 0)
        return false;
    for (off_t done = 0; done < size;)
        if (sendfile(file->draft_fd, file->fd, &done, (size_t)(size - done)) <= 0)
            return false;
    trace_file_publish(file, NULL);
    return leads_to(file->path, file->fd);
}

bool trace_file_finish(TraceFile *file, GError **error)
{
    drop_draft(file);
    if (!trace_file_is_regular(file))
        return true;
    g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", file->fd);
    if (trace_file_size(file) > 0 && access(own, R_OK) == 0 && !etl_file_is_trace(own)) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "the trace is lost: something else wrote into '%s' during the recording",
                    file->path);
        return false;
    }
    if (leads_to(file->path, file->fd) || save_again(file)) {
        backups_trim(&file->backups, file->path);
        return true;
    }
    drop_draft(file);
    g_autofree char *name = g_path_get_basename(file->path);
    move_to(file, g_build_filename(g_get_tmp_dir(), name, NULL));
    if (save_again(file))
        return true;
    g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                "'%s' was deleted while it was being written, and cannot be saved again: %s",
                file->absolute_path, g_strerror(errno));
    return false;
}

const char *trace_file_path(const TraceFile *file)
{
    return file->path;
}
