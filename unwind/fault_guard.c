#include "unwind/fault_guard.h"

#include <glib.h>
#include <setjmp.h>
#include <signal.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};

/* A signal handler has no other way to its context. */
static struct {
    sigjmp_buf way_out;
    volatile sig_atomic_t is_guarding;
    bool is_installed;
    struct sigaction before[NSIG];
} guard;

static void on_fault(int number)
{
    if (guard.is_guarding)
        siglongjmp(guard.way_out, 1);
    sigaction(number, &guard.before[number], NULL);
    (void)raise(number);
}

bool fault_guard_run(bool (*work)(void *context), void *context)
{
    /* With SA_NODEFER the signal mask needs no saving, which would take a system call each time. */
    for (size_t i = 0; !guard.is_installed && i < G_N_ELEMENTS(faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER},
                  &guard.before[faults[i]]);
    guard.is_installed = true;

    if (sigsetjmp(guard.way_out, 0) != 0) {
        guard.is_guarding = false;
        return false;
    }
    guard.is_guarding = true;
    bool succeeded = work(context);
    guard.is_guarding = false;
    return succeeded;
}
