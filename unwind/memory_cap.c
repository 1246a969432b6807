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
    static int fd = -1; /* kept, since a target can make us run out of descriptors */
    if (fd < 0)
        fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    char text[160] = "";
    char *rest = text;
    rlim_t pages = 0;
    if (pread(fd, text, sizeof(text) - 1, 0) > 0)
        for (int field = 1; field <= DATA_FIELD; field++)
            pages = strtoull(rest, &rest, 10);
    return pages * (rlim_t)getpagesize();
}

struct memory_cap memory_cap_set(rlim_t bytes)
{
    struct memory_cap cap = {.in_use = bytes_in_use()};
    getrlimit(RLIMIT_DATA, &cap.before);
    if (cap.in_use > 0 && cap.in_use + bytes < cap.before.rlim_cur)
        setrlimit(RLIMIT_DATA, &(struct rlimit){cap.in_use + bytes, cap.before.rlim_max});
    return cap;
}

rlim_t memory_cap_lift(struct memory_cap cap)
{
    setrlimit(RLIMIT_DATA, &cap.before);
    rlim_t in_use = bytes_in_use();
    return cap.in_use > 0 && in_use > cap.in_use ? in_use - cap.in_use : 0;
}
