#include "profiler/record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct trace_file {
    int fd;
    char *path, *backup;
    char *temporary; /* NULL once it has its real name */
    bool published;
};

static bool sudo_id(const char *variable, guint64 *id)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

static void give_to_invoker(int fd)
{
    guint64 uid;
    guint64 gid;
    if (geteuid() == 0 && sudo_id("SUDO_UID", &uid)) {
        /* A file system without owners refuses, and has no need of it. */
        G_GNUC_UNUSED int ignored =
            fchown(fd, (uid_t)uid, sudo_id("SUDO_GID", &gid) ? (gid_t)gid : (gid_t)-1);
    }
}

/* Such as /dev/stdout, however the path is spelt. Moving one aside would break the system. */
static bool is_system_link(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *real = realpath(directory, NULL);
    return real && (g_str_equal(real, "/dev") || g_str_has_prefix(real, "/proc/"));
}

static const char *open_for_writing(TraceFile *file)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;

    if (exists && S_ISDIR(status.st_mode))
        return g_strerror(EISDIR);
    /* Merely opening a device can set it off, so nobody else may choose one for us. */
    struct stat entry;
    bool is_link = lstat(file->path, &entry) == 0 && S_ISLNK(entry.st_mode);
    if (exists && S_ISCHR(status.st_mode) &&
        !(is_link && entry.st_uid && entry.st_uid != geteuid())) {
        file->fd = open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->fd < 0 ? g_strerror(errno) : NULL;
    }
    if (g_str_equal(file->path, "-") || (is_link && is_system_link(file->path)) ||
        (exists && !S_ISREG(status.st_mode)))
        return "a trace needs a regular file, because its header is updated as it grows";
    if (exists && g_file_test(file->backup, G_FILE_TEST_IS_DIR))
        return "its backup's name, with .old, is taken by a directory";

    g_autofree char *temporary = g_strconcat(file->path, ".XXXXXX", NULL);
    file->fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0600);
    if (file->fd < 0)
        return g_strerror(errno);
    file->temporary = g_steal_pointer(&temporary);
    give_to_invoker(file->fd);
    return NULL;
}

TraceFile *trace_file_create(const char *path, GError **error)
{
    g_autoptr(TraceFile) file = g_new0(TraceFile, 1);
    file->fd = -1;
    file->path = g_strdup(path);
    file->backup = g_strconcat(path, ".old", NULL);

    const char *problem = *path ? open_for_writing(file) : "the name is empty";
    if (problem) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "cannot write '%s': %s", path,
                    problem);
        return NULL;
    }
    return g_steal_pointer(&file);
}

void trace_file_free(TraceFile *file)
{
    if (file->temporary && !file->published)
        unlink(file->temporary);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->path);
    g_free(file->backup);
    g_free(file->temporary);
    g_free(file);
}

int trace_file_fd(const TraceFile *file)
{
    return file->fd;
}

uint64_t trace_file_size(const TraceFile *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool trace_file_is_regular(const TraceFile *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode);
}

bool trace_file_publish(TraceFile *file, GError **error)
{
    file->published = true;
    if (!file->temporary)
        return true;
    if ((rename(file->path, file->backup) < 0 && errno != ENOENT) ||
        rename(file->temporary, file->path) < 0) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "cannot replace '%s': %s. The trace goes to '%s'.", file->path,
                    g_strerror(errno), file->temporary);
        return false;
    }
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

const char *trace_file_path(const TraceFile *file)
{
    return file->temporary ? file->temporary : file->path;
}
