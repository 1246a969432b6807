/* Spins below the frames that simple rules cannot describe, 0.2 s each. */
#include <alloca.h>
#include <signal.h>

#include "spin.h"

OWN_FRAME static void leaf(void)
{
    spin(0.2);
}

OWN_FRAME static void handler(int number)
{
    (void)number;
    leaf();
    KEEP_FRAME();
}

OWN_FRAME static void interrupted(void)
{
#ifdef ALTERNATE_STACK
    static char own_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof(own_stack)}, NULL);
#endif
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    (void)raise(SIGUSR1);
    KEEP_FRAME();
}

OWN_FRAME static void realigned(unsigned size)
{
    _Alignas(64) char block[64];
    char *extra = alloca(size);
    __asm__ volatile("" : : "r"(block), "r"(extra) : "memory");
    leaf();
    KEEP_FRAME();
}

OWN_FRAME static void above_untouched_pages(void)
{
    char buffer[40000];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    leaf();
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    (void)argv;
    interrupted();
    realigned((unsigned)argc * 100);
    above_untouched_pages();
    return 0;
}
