/* A process whose first thread has ended. */
#include <pthread.h>

#include "spin.h"

static void *survivor(void *unused)
{
    spin(25);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, survivor, NULL);
    pthread_exit(NULL);
}
