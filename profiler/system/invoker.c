#include "profiler/system/invoker.h"

#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

static bool sudo_id(const char *variable, guint64 *id)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

void invoker_give_file(int fd)
{
    guint64 uid;
    guint64 gid;
    if (geteuid() == 0 && sudo_id("SUDO_UID", &uid)) {
        /* A file system without owners refuses, and has no need of it. */
        G_GNUC_UNUSED int ignored =
            fchown(fd, (uid_t)uid, sudo_id("SUDO_GID", &gid) ? (gid_t)gid : (gid_t)-1);
    }
}
