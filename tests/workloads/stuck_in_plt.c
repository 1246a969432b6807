/* Stays in a PLT stub, which some CPUs otherwise pass too fast for an interrupt to land there.
 * Build it as PIE with lazy binding; the argument is the address of getpagesize@plt in the file. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "spin.h"

extern char file_start[] __asm__("__ehdr_start");
extern void *offset_table[] __asm__("_GLOBAL_OFFSET_TABLE_");

OWN_FRAME static void calls_the_stub(void)
{
    volatile int kept[4] = {getpagesize()};
    (void)kept;
}

static void leave(int signal_number)
{
    (void)signal_number;
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    calls_the_stub(); /* binds its slot */
    void *function = dlsym(RTLD_DEFAULT, "getpagesize");
    void **slot = offset_table;
    while (*slot != function)
        slot++;
    *slot = file_start + strtoul(argv[1], NULL, 16); /* now the stub jumps to itself */

    signal(SIGPROF, leave);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 300000}, NULL);
    calls_the_stub();
    return 1;
}
