#include "symbolize/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_SILENCE_S = 10,
    PROGRESS_INTERVAL_US = 200000,
};

/*
 * The library blocks, and in elfutils 0.192 never calls back while no server has answered. So
 * it runs in a thread, which is left behind if we give up.
 */
struct debuginfod {
    debuginfod_client *client;
    __typeof__(debuginfod_find_debuginfo) *find[DEBUGINFOD_KINDS];
    debuginfod_progress *progress;
    int64_t silence_limit;
    char *why_given_up;

    /* Of the request at hand. The thread puts an item into `done` when it has set the last two. */
    char *build_id;
    enum debuginfod_kind kind;
    atomic_long bytes; /* negative until a server answers */
    atomic_bool is_abandoned;
    GAsyncQueue *done;
    int outcome; /* a descriptor, or a negative errno */
    char *cached;
};

/* The library's callback takes no argument of ours but through a function that we look up too. */
static int on_progress(debuginfod_client *client, long bytes, long total)
{
    __typeof__(debuginfod_get_user_data) *get_owner =
        dlsym(RTLD_DEFAULT, "debuginfod_get_user_data");
    __typeof__(debuginfod_get_url) *get_url = dlsym(RTLD_DEFAULT, "debuginfod_get_url");
    Debuginfod *debuginfod = get_owner(client);
    /* Before there is a URL, `bytes` counts the library's own turns. `total` may be unknown. */
    if (get_url(client))
        debuginfod->bytes = bytes;
    return debuginfod->is_abandoned;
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
    debuginfod->done = g_async_queue_new();
    debuginfod->silence_limit =
        (seconds > 0 ? MIN(seconds, 86400) : DEFAULT_SILENCE_S) * G_USEC_PER_SEC;
    /* The library would take it as the time for each 100 KB, and end a slow download. */
    g_setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "0", true);

    /* Loaded only now: it brings curl and TLS, which would slow down every start. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        debuginfod->why_given_up =
            g_strdup_printf("it needs the package libdebuginfod1 (%s)", dlerror());
        return debuginfod;
    }
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    __typeof__(debuginfod_set_user_data) *set_owner = dlsym(library, "debuginfod_set_user_data");
    __typeof__(debuginfod_set_progressfn) *set_callback =
        dlsym(library, "debuginfod_set_progressfn");
    debuginfod->find[DEBUGINFOD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
    debuginfod->find[DEBUGINFOD_PROGRAM] = dlsym(library, "debuginfod_find_executable");
    debuginfod->client = begin();
    if (debuginfod->client) {
        set_owner(debuginfod->client, debuginfod);
        set_callback(debuginfod->client, on_progress);
    } else {
        debuginfod->why_given_up = g_strdup("its library could not be started");
    }
    return debuginfod;
}

/* A download that was given up still uses it. */
void debuginfod_free(Debuginfod *debuginfod)
{
    if (debuginfod->is_abandoned)
        return;
    if (debuginfod->client)
        ((__typeof__(debuginfod_end) *)dlsym(RTLD_DEFAULT, "debuginfod_end"))(debuginfod->client);
    g_async_queue_unref(debuginfod->done);
    g_free(debuginfod->why_given_up);
    g_free(debuginfod->build_id);
    g_free(debuginfod);
}

static void *download(void *context)
{
    Debuginfod *debuginfod = context;
    debuginfod->outcome = debuginfod->find[debuginfod->kind](
        debuginfod->client, (const unsigned char *)debuginfod->build_id, 0, &debuginfod->cached);
    g_async_queue_push(debuginfod->done, debuginfod);
    return NULL;
}

/* NULL once the download has ended by itself. Else why we will not wait for it. */
static char *await_download(Debuginfod *debuginfod)
{
    int64_t last_advance = g_get_monotonic_time();
    for (long bytes = -1; !g_async_queue_timeout_pop(debuginfod->done, PROGRESS_INTERVAL_US);) {
        int64_t now = g_get_monotonic_time();
        if (debuginfod->bytes != bytes)
            last_advance = now;
        bytes = debuginfod->bytes;
        if (!debuginfod->progress((uint64_t)MAX(bytes, 0)))
            return g_strdup("skipped at the user's wish");
        if (now - last_advance > debuginfod->silence_limit)
            return g_strdup_printf("no answer within %d s",
                                   (int)(debuginfod->silence_limit / G_USEC_PER_SEC));
    }
    return NULL;
}

static void run_request(Debuginfod *debuginfod, enum debuginfod_kind kind, const char *build_id)
{
    debuginfod->kind = kind;
    g_free(debuginfod->build_id);
    debuginfod->build_id = g_strdup(build_id);
    debuginfod->bytes = -1;
    g_autoptr(GError) error = NULL;
    g_autoptr(GThread) thread = g_thread_try_new("debuginfod", download, debuginfod, &error);
    debuginfod->why_given_up = thread ? await_download(debuginfod) : g_strdup(error->message);
    debuginfod->is_abandoned = debuginfod->why_given_up;
}

char *debuginfod_fetch(Debuginfod *debuginfod, enum debuginfod_kind kind, const char *build_id,
                       GString *tried)
{
    if (!debuginfod->why_given_up)
        run_request(debuginfod, kind, build_id);
    const char *problem = debuginfod->why_given_up         ? debuginfod->why_given_up
                          : debuginfod->outcome == -ENOENT ? "missing"
                          : debuginfod->outcome < 0        ? g_strerror(-debuginfod->outcome)
                                                           : NULL;
    if (problem) {
        g_string_append_printf(tried, "debuginfod: %s\n", problem);
        return NULL;
    }
    close(debuginfod->outcome);
    char *path = g_strdup(debuginfod->cached);
    g_clear_pointer(&debuginfod->cached, free);
    return path;
}
