/* One thread works for 0.4 s under a spin lock that another wants. Prints how long that one spun.
 */
#include <pthread.h>
#include <stdio.h>

#include "spin.h"

static pthread_spinlock_t lock;

static void *want(void *unused)
{
    pthread_spin_lock(&lock);
    printf("%f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID));
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_spin_init(&lock, 0);
    pthread_spin_lock(&lock);
    pthread_create(&thread, NULL, want, NULL);
    spin(0.4);
    pthread_spin_unlock(&lock);
    return pthread_join(thread, NULL);
}
