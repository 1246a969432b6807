/*
 * Waits for 0.2 s in each of several ways, and has eight heap locks contended from one place. Then,
 * on one CPU, a thread named "sleeper" sleeps while two named "rival" compute for 0.3 s each.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define NAP_US 200000

OWN_FRAME static void by_sleeping(void)
{
    usleep(NAP_US);
    KEEP_FRAME();
}

static pid_t start_napper(void)
{
    pid_t child = fork();
    if (child == 0) {
        usleep(NAP_US);
        _exit(0);
    }
    return child;
}

OWN_FRAME static void for_a_child(void)
{
    waitpid(start_napper(), NULL, 0);
    KEEP_FRAME();
}

OWN_FRAME static void on_a_pipe(void)
{
    int ends[2];
    if (pipe(ends) < 0)
        exit(1);
    start_napper();
    close(ends[1]);
    if (read(ends[0], ends, 1) < 0)
        exit(1);
}

static void *take_bucket(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

OWN_FRAME static void contend_buckets(void)
{
    static pthread_mutex_t *buckets;
    buckets = calloc(8, sizeof(pthread_mutex_t));
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        pthread_mutex_lock(&buckets[i]);
        pthread_create(&thread, NULL, take_bucket, &buckets[i]);
        usleep(NAP_US / 4);
        pthread_mutex_unlock(&buckets[i]);
        pthread_join(thread, NULL);
    }
}

static void *rival(void *unused)
{
    pthread_setname_np(pthread_self(), "rival");
    spin(0.3);
    return NULL;
}

static void *sleeper(void *unused)
{
    pthread_setname_np(pthread_self(), "sleeper");
    usleep(600000);
    return NULL;
}

int main(void)
{
    by_sleeping();
    for_a_child();
    on_a_pipe();
    contend_buckets();

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, i ? rival : sleeper, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
