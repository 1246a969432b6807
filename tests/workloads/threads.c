/* threads NAME SECONDS [NAME SECONDS]...: a named thread for each pair, all spinning at once. */
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

static void *worker(void *argument)
{
    char **pair = argument;
    pthread_setname_np(pthread_self(), pair[0]);
    spin(strtod(pair[1], NULL));
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    int count = 0;
    for (char **pair = argv + 1; pair + 1 < argv + argc && count < 16; pair += 2)
        pthread_create(&threads[count++], NULL, worker, pair);
    while (count > 0)
        pthread_join(threads[--count], NULL);
    return 0;
}
