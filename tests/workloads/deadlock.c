/* Two threads each take one lock and then want the other's. Prints a line once both are stuck. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "spin.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

OWN_FRAME static void *transfer(void *unused)
{
    pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&ledger);
    return NULL;
}

OWN_FRAME static void *audit(void *unused)
{
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&accounts);
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&threads[0], NULL, transfer, NULL);
    pthread_create(&threads[1], NULL, audit, NULL);
    usleep(200000);
    puts("stuck");
    (void)fflush(stdout);
    return pthread_join(threads[0], NULL);
}
