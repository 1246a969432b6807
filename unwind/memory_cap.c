#include "unwind/memory_cap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DATA_FIELD = 6 /* of /proc/self/statm: the pages that RLIMIT_DATA counts, and the stack */
};

/* 0 if that is unknown. */
static rlim_t bytes_in_use(void)
{
    char text[160] = "";
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char *rest = text;
    rlim_t pages = 0;
    if (read(fd, text, sizeof(text) - 1) > 0)
        for (int field = 1; field <= DATA_FIELD; field++)
            pages = strtoull(rest, &rest, 10);
    close(fd);
    return pages * (rlim_t)getpagesize();
}

struct rlimit memory_cap_set(rlim_t bytes)
{
    struct rlimit before;
    getrlimit(RLIMIT_DATA, &before);
    rlim_t in_use = bytes_in_use();
    if (in_use > 0 && in_use + bytes < before.rlim_cur)
        setrlimit(RLIMIT_DATA, &(struct rlimit){in_use + bytes, before.rlim_max});
    return before;
}

void memory_cap_lift(struct rlimit before)
{
    setrlimit(RLIMIT_DATA, &before);
}
