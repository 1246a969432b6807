/* Preloaded, it delays the first events that record switches, as a busy machine may do by chance.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long sysno, ...)
{
    static int delays_left = 16;
    va_list list;
    void *arguments[6];
    va_start(list, sysno);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, void *);
    va_end(list);
    if (sysno == SYS_perf_event_open && ((struct perf_event_attr *)arguments[0])->context_switch &&
        delays_left-- > 0)
        usleep(700);
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(sysno, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
