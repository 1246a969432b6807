#include "symbolize/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_SILENCE_S = 10,
    PROGRESS_INTERVAL_US = 200000,
};

struct debuginfod {
    debuginfod_client *client; /* NULL without the library */
    __typeof__(debuginfod_find_debuginfo) *find;
    debuginfod_progress *progress;
    int64_t silence_limit, last_advance, last_report;
    long bytes;
    bool gave_up;
};

/* The library's callback takes no argument of ours but through a function that we look up too. */
static Debuginfod *owner_of(debuginfod_client *client)
{
    __typeof__(debuginfod_get_user_data) *get = dlsym(RTLD_DEFAULT, "debuginfod_get_user_data");
    return get(client);
}

static int on_progress(debuginfod_client *client, long bytes, long total)
{
    Debuginfod *debuginfod = owner_of(client);
    int64_t now = g_get_monotonic_time();
    if (total > 0 && bytes != debuginfod->bytes) {
        debuginfod->bytes = bytes;
        debuginfod->last_advance = now;
    }
    if (now - debuginfod->last_report > PROGRESS_INTERVAL_US) {
        debuginfod->progress((uint64_t)debuginfod->bytes);
        debuginfod->last_report = now;
    }
    debuginfod->gave_up = now - debuginfod->last_advance > debuginfod->silence_limit;
    return debuginfod->gave_up;
}

Debuginfod *debuginfod_new(debuginfod_progress *progress)
{
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    const char *timeout = g_getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    if (!urls || !urls[strspn(urls, " ")])
        return NULL;
    int64_t seconds = timeout ? g_ascii_strtoll(timeout, NULL, 10) : 0;
    Debuginfod *debuginfod = g_new0(Debuginfod, 1);
    debuginfod->progress = progress;
    debuginfod->silence_limit =
        (seconds > 0 ? MIN(seconds, 86400) : DEFAULT_SILENCE_S) * G_USEC_PER_SEC;

    /* Loaded only now: it brings curl and TLS, which would slow down every start. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return debuginfod;
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    __typeof__(debuginfod_set_user_data) *set_owner = dlsym(library, "debuginfod_set_user_data");
    __typeof__(debuginfod_set_progressfn) *set_callback =
        dlsym(library, "debuginfod_set_progressfn");
    debuginfod->find = dlsym(library, "debuginfod_find_debuginfo");
    debuginfod->client = begin();
    if (debuginfod->client) {
        set_owner(debuginfod->client, debuginfod);
        set_callback(debuginfod->client, on_progress);
    }
    return debuginfod;
}

char *debuginfod_fetch(Debuginfod *debuginfod, const char *build_id, GString *tried)
{
    char *cached = NULL;
    int fd = -ETIME;
    debuginfod->bytes = 0;
    debuginfod->last_advance = debuginfod->last_report = g_get_monotonic_time();
    if (debuginfod->client && !debuginfod->gave_up)
        fd = debuginfod->find(debuginfod->client, (const unsigned char *)build_id, 0, &cached);
    debuginfod->gave_up |= fd == -ETIME;

    if (fd >= 0)
        close(fd);
    else if (!debuginfod->client)
        g_string_append(tried, "debuginfod: libdebuginfod1 is not installed\n");
    else if (debuginfod->gave_up)
        g_string_append_printf(tried, "debuginfod: no answer within %d s\n",
                               (int)(debuginfod->silence_limit / G_USEC_PER_SEC));
    else
        g_string_append_printf(tried, "debuginfod: %s\n",
                               fd == -ENOENT ? "missing" : g_strerror(-fd));

    char *path = fd >= 0 ? g_strdup(cached) : NULL;
    free(cached);
    return path;
}
