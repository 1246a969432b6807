/* Spins on a stack of its own, as a coroutine does. */
#include <ucontext.h>

#include "spin.h"

OWN_FRAME static void in_coroutine(void)
{
    spin(0.3);
}

int main(void)
{
    static char stack[1 << 18];
    ucontext_t caller;
    ucontext_t callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    callee.uc_link = &caller;
    makecontext(&callee, in_coroutine, 0);
    return swapcontext(&caller, &callee);
}
