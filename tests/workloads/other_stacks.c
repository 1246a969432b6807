/* other_stacks WAY: runs `work` where the kernel's copy of the stack does not reach main(). */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

enum {
    STACK_BYTES = 1 << 18
};

static _Alignas(16) char other_stack[STACK_BYTES];
static volatile sig_atomic_t is_done;

OWN_FRAME static void work(void)
{
    spin(0.3);
    is_done = 1;
}

OWN_FRAME static void deep(int levels)
{
    char large[32768];
    memset(large, levels, sizeof(large));
    levels > 0 ? deep(levels - 1) : work();
    __asm__ volatile("" : : "r"(large) : "memory");
}

static void handler(int number)
{
    work();
    KEEP_FRAME();
}

OWN_FRAME static void interrupted(void)
{
    sigaltstack(&(stack_t){other_stack, 0, STACK_BYTES}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    ualarm(20000, 0);
    while (!is_done)
        continue;
}

OWN_FRAME static void coroutine(void)
{
    work();
    KEEP_FRAME();
}

OWN_FRAME static void run_coroutine(void)
{
    static ucontext_t ours;
    static ucontext_t theirs;
    getcontext(&theirs);
    theirs.uc_stack = (stack_t){other_stack, 0, STACK_BYTES};
    theirs.uc_link = &ours;
    makecontext(&theirs, coroutine, 0);
    swapcontext(&ours, &theirs);
}

#ifdef __x86_64__
void on_stack(void (*function)(void), char *top);
void as_fiber(void (*function)(void), char *top);
__asm__(".text\n.type on_stack, @function\n"
        "on_stack: push %rbp; mov %rsp, %rbp; mov %rsi, %rsp; call *%rdi; leave; ret\n"
        ".size on_stack, . - on_stack\n"
        "as_fiber: mov %rsi, %rsp; push $0; or $-1, %rbp; jmp *%rdi\n");

OWN_FRAME static void fiber(void)
{
    work();
    exit(0);
}
#endif

OWN_FRAME static void middle(const char *way)
{
    if (strcmp(way, "deep") == 0)
        deep(5);
    else if (strcmp(way, "signal") == 0)
        interrupted();
    else if (strcmp(way, "coroutine") == 0)
        run_coroutine();
#ifdef __x86_64__
    else if (strcmp(way, "switch") == 0)
        on_stack(coroutine, other_stack + STACK_BYTES);
    else if (strcmp(way, "fiber") == 0)
        as_fiber(fiber, other_stack + STACK_BYTES);
#endif
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    middle(argv[argc - 1]);
    return !is_done;
}
