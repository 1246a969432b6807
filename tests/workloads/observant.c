/*
 * observant CHECK SECONDS: does what a stop could disturb, over and over. Says how often it saw
 * something that it never sees alone, and fails if it did.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum {
    BLOCK = 1 << 20,
    BRIEF_NS = 20000,
};

static unsigned char pattern[BLOCK], received[BLOCK];
static int ends[2], poller;
static pthread_t reader;
static volatile long garbled;
static volatile sig_atomic_t handled;

static bool times_out(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    struct epoll_event event;
    bool is_polled = epoll_wait(poller, &event, 1, 0) == 0;
    return sigtimedwait(&set, NULL, &(struct timespec){0, BRIEF_NS}) < 0 && errno == EAGAIN &&
           is_polled;
}

static void *answer(void *unused)
{
    for (char byte; read(ends[1], &byte, 1) == 1 && write(ends[1], &byte, 1) == 1;)
        continue;
    return unused;
}

static bool gets_answer(void)
{
    char byte = 0;
    struct epoll_event event;
    bool is_woken = write(ends[0], &byte, 1) == 1 && epoll_wait(poller, &event, 1, 10000) == 1;
    return read(ends[0], &byte, 1) == 1 && is_woken;
}

static void *check_stream(void *unused)
{
    for (;;)
        garbled += recv(ends[1], received, BLOCK, MSG_WAITALL) != BLOCK ||
                   memcmp(received, pattern, BLOCK) != 0;
    return unused;
}

static bool sends_all(void)
{
    struct iovec parts[] = {{pattern, 1000}, {pattern, 0}, {pattern + 1000, BLOCK - 1000}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    return write(ends[0], pattern, BLOCK) == BLOCK && writev(ends[0], parts, 3) == BLOCK &&
           send(ends[0], pattern, BLOCK, 0) == BLOCK && sendmsg(ends[0], &message, 0) == BLOCK &&
           !garbled;
}

static bool reads_all(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    bool is_whole =
        read(zero, received, BLOCK) == BLOCK && getrandom(received, 100000, 0) == 100000;
    close(zero);
    return is_whole;
}

static void count(int number, siginfo_t *info, void *context)
{
    handled += info->si_code == SI_QUEUE && info->si_value.sival_int == number;
}

/* A signal must arrive once and as it was sent, and must still cut a wait short. */
static bool gets_signal(void)
{
    sigset_t nothing;
    sigemptyset(&nothing);
    struct epoll_event event;
    handled = 0;
    sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = SIGRTMIN});
    return epoll_pwait(poller, &event, 1, 1000, &nothing) < 0 && errno == EINTR && handled == 1;
}

static bool succeeds(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool can_be_debugged(void)
{
    pid_t child = fork();
    if (child == 0) {
        spin(0.0005);
        _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0);
    }
    return succeeds(child);
}

/* ./privileged is a set-uid copy of this program. Long arguments make its exec easy to hit. */
static bool gains_rights(void)
{
    pid_t child = fork();
    if (child == 0) {
        char *word = memset(received, 'x', 100000);
        spin(0.002);
        execl("./privileged", "privileged", "has-rights", word, word, word, word, word, NULL);
        _exit(1);
    }
    return succeeds(child);
}

static void prepare(const char *check)
{
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &own, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
    for (uint32_t i = 0; i < BLOCK; i++)
        pattern[i] = (unsigned char)(i * 2654435761U >> 24);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.events = EPOLLIN});
    if (strcmp(check, "answers") == 0)
        pthread_create(&reader, NULL, answer, NULL);
    if (strcmp(check, "sends") == 0)
        pthread_create(&reader, NULL, check_stream, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*is_as_alone)(void);
    } checks[] = {{"timeouts", times_out}, {"answers", gets_answer}, {"sends", sends_all},
                  {"reads", reads_all},    {"signals", gets_signal}, {"debuggers", can_be_debugged},
                  {"rights", gains_rights}};
    if (argc < 3)
        return 2;
    if (strcmp(argv[1], "has-rights") == 0)
        return geteuid() == getuid() || argc != 7 || !getenv("PATH");
    prepare(argv[1]);
    double end = seconds_on(CLOCK_MONOTONIC) + strtod(argv[2], NULL);
    long rounds = 0;
    long faults = 0;
    for (size_t i = 0; i < sizeof(checks) / sizeof(*checks); i++)
        for (; strcmp(argv[1], checks[i].name) == 0 && seconds_on(CLOCK_MONOTONIC) < end; rounds++)
            faults += !checks[i].is_as_alone();
    printf("%s: %ld of %ld rounds were disturbed\n", argv[1], faults, rounds);
    return faults > 0 || rounds == 0;
}
