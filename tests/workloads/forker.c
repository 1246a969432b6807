/* Spends half of its time between forks, in stretches shorter than a sample period. */
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

OWN_FRAME static void between_forks(void)
{
    churn(200000);
}

OWN_FRAME static void steady(void)
{
    churn(200000);
}

int main(void)
{
    for (int i = 0; i < 2000; i++) {
        between_forks();
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    for (int i = 0; i < 2000; i++)
        steady();
    return 0;
}
