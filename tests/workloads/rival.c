/*
 * rival FROM UNTIL: takes the whole PMU of CPU 0 between those seconds, with a pinned and exclusive
 * event. It counts CPU-wide, so it is for guests only.
 */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    double from = strtod(argv[1], NULL);
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                   .size = sizeof(attr),
                                   .config = PERF_COUNT_HW_CPU_CYCLES,
                                   .pinned = 1,
                                   .exclusive = 1};
    usleep((useconds_t)(from * 1e6));
    if (syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) < 0)
        return 1;
    usleep((useconds_t)((strtod(argv[2], NULL) - from) * 1e6));
    return 0;
}
