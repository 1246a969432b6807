/*
 * two_locks ROUNDS WORK [heap]: four threads contend for two locks, behind two wrappers. Prints the
 * seconds that each caller spent waiting, as JSON. A fifth thread idles on a condition variable.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

enum {
    THREADS = 4
};

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t *for_index = &index_lock;
static pthread_mutex_t *for_journal = &journal_lock;
static unsigned rounds;
static unsigned work;

struct waited {
    double update_index, search_index, append_journal;
};

OWN_FRAME static void inner_wrapper(pthread_mutex_t *lock, double *waited)
{
    double before = seconds_on(CLOCK_MONOTONIC);
    pthread_mutex_lock(lock);
    *waited += seconds_on(CLOCK_MONOTONIC) - before;
}

OWN_FRAME static void outer_wrapper(pthread_mutex_t *lock, double *waited)
{
    inner_wrapper(lock, waited);
    KEEP_FRAME();
}

OWN_FRAME static void release(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    KEEP_FRAME();
}

/* Sleeping with the lock held makes others wait, however few CPUs there are. */
INLINED void use(pthread_mutex_t *lock, double *waited, unsigned length)
{
    outer_wrapper(lock, waited);
    if (work)
        nanosleep(&(struct timespec){0, (long)work * length * 1000}, NULL);
    else
        churn(length * 300);
    release(lock);
    if (work)
        nanosleep(&(struct timespec){0, 1000}, NULL);
    KEEP_FRAME();
}

OWN_FRAME static void update_index(struct waited *waited)
{
    use(for_index, &waited->update_index, 3);
}

OWN_FRAME static void search_index(struct waited *waited)
{
    use(for_index, &waited->search_index, 3);
}

OWN_FRAME static void append_journal(struct waited *waited)
{
    use(for_journal, &waited->append_journal, 7);
}

static void *worker(void *waited)
{
    for (unsigned round = 0; round < rounds; round++) {
        update_index(waited);
        if (round % 4 == 0)
            search_index(waited);
        if (round % 3 == 0)
            append_journal(waited);
    }
    return NULL;
}

static void *idler(void *unused)
{
    pthread_mutex_lock(&idle_lock);
    while (rounds)
        pthread_cond_wait(&never, &idle_lock);
    return NULL;
}

int main(int argc, char **argv)
{
    rounds = (unsigned)strtoul(argv[1], NULL, 10);
    work = (unsigned)strtoul(argv[2], NULL, 10);
    if (argc > 3) {
        for_index = calloc(1, sizeof(pthread_mutex_t));
        for_journal = calloc(1, sizeof(pthread_mutex_t));
    }
    pthread_t threads[THREADS + 1];
    struct waited waited[THREADS] = {0};
    struct waited sum = {0};
    pthread_create(&threads[THREADS], NULL, idler, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, &waited[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        sum.update_index += waited[i].update_index;
        sum.search_index += waited[i].search_index;
        sum.append_journal += waited[i].append_journal;
    }
    printf("{\"update_index\": %f, \"search_index\": %f, \"append_journal\": %f}\n",
           sum.update_index, sum.search_index, sum.append_journal);
    return 0;
}
