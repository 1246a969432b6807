/*
 * Puts named instants and spans into a truecycle recording. For C and C++; there is nothing to
 * link.
 *
 *     truecycle_mark("cache flushed");
 *     truecycle_mark_begin("load");  ...  truecycle_mark_end("load");
 *
 * A call never waits for the recorder, keeps errno and leaves no descriptor open. In a program that
 * `truecycle record` did not start, it costs a load and a branch. It is safe in any thread, but not
 * in a signal handler. Text beyond 255 bytes is cut.
 */
#ifndef TRUECYCLE_MARK_H
#define TRUECYCLE_MARK_H

#include <errno.h>
#include <execinfo.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define TRUECYCLE_MARK_VARIABLE "TRUECYCLE_MARKS"

enum truecycle_mark_kind {
    TRUECYCLE_MARK_INSTANT,
    TRUECYCLE_MARK_BEGIN,
    TRUECYCLE_MARK_END
};

/* Each goes over a connection of its own, since the kernel queues thousands of those. */
struct truecycle_mark_message {
    uint32_t version; /* 1 */
    uint32_t kind;
    uint32_t tid;
    uint32_t dropped; /* marks before it that found the queue full */
    uint64_t time;    /* CLOCK_MONOTONIC, in nanoseconds */
    char text[256];
    void *frames[128]; /* return addresses, as many as the message is long */
};

/* Under this name it is declared in strict ISO modes too. */
#ifdef __cplusplus
extern "C" {
#endif
extern long truecycle_syscall(long number, ...) __asm__("syscall");
#ifdef __cplusplus
}
#endif

__attribute__((noinline, cold, unused)) static void
truecycle_mark_send(enum truecycle_mark_kind kind, const char *text, int with_stack,
                    int *unrecorded) /* NOLINT(readability-non-const-parameter): stored to */
{
    static uint32_t dropped;
    const char *name = getenv(TRUECYCLE_MARK_VARIABLE);
    struct sockaddr_un address;
    struct truecycle_mark_message message;
    long now[2]; /* seconds and nanoseconds */
    int saved_errno = errno;
    int depth = 0;
    int fd;
    if (!name || strlen(name) >= sizeof(address.sun_path)) {
        __atomic_store_n(unrecorded, 1, __ATOMIC_RELAXED);
        return;
    }
    memset(&address, 0, sizeof(address));
    address.sun_family = AF_UNIX;
    memcpy(address.sun_path + 1, name, strlen(name));

    memset(&message, 0, sizeof(message));
    truecycle_syscall(SYS_clock_gettime, 1 /* CLOCK_MONOTONIC */, now);
    message.version = 1;
    message.kind = (uint32_t)kind;
    message.tid = (uint32_t)truecycle_syscall(SYS_gettid);
    message.dropped = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
    message.time = (uint64_t)now[0] * 1000000000 + (uint64_t)now[1];
    strncpy(message.text, text ? text : "", sizeof(message.text) - 1);
    if (with_stack)
        depth = backtrace(message.frames, (int)(sizeof(message.frames) / sizeof(void *)));

    fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        connect(fd, (struct sockaddr *)&address,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name))) < 0 ||
        send(fd, &message,
             offsetof(struct truecycle_mark_message, frames) + (size_t)depth * sizeof(void *),
             MSG_NOSIGNAL) < 0) {
        __atomic_fetch_add(&dropped, message.dropped + 1, __ATOMIC_RELAXED);
        if (errno == ECONNREFUSED) /* the recording is over */
            __atomic_store_n(unrecorded, 1, __ATOMIC_RELAXED);
    }
    if (fd >= 0)
        close(fd);
    errno = saved_errno;
}

__attribute__((always_inline)) static __inline__ void
truecycle_mark_as(enum truecycle_mark_kind kind, const char *text)
{
    static int unrecorded;
    if (!__atomic_load_n(&unrecorded, __ATOMIC_RELAXED)) {
        truecycle_mark_send(kind, text, 1, &unrecorded);
        __asm__ __volatile__(""); /* a tail call would hide the caller */
    }
}

#define truecycle_mark(text) truecycle_mark_as(TRUECYCLE_MARK_INSTANT, text)
#define truecycle_mark_begin(text) truecycle_mark_as(TRUECYCLE_MARK_BEGIN, text)
#define truecycle_mark_end(text) truecycle_mark_as(TRUECYCLE_MARK_END, text)

#endif
