/* faulter FILE: writes 64 pages, has the kernel forget them, and reads them through a mapping. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "spin.h"

enum {
    PAGES = 64
};

OWN_FRAME static void read_pages(const volatile char *pages, size_t page)
{
    for (size_t i = 0; i < PAGES; i++)
        (void)pages[i * page];
}

int main(int argc, char **argv)
{
    static const char filling[1 << 16] = {1};
    size_t page = (size_t)getpagesize();
    int fd = open(argv[1], O_RDWR | O_CREAT, 0600);
    for (size_t i = 0; i < PAGES; i++)
        if (write(fd, filling, page) < 0)
            return 1;
    fsync(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    char *pages = mmap(NULL, PAGES * page, PROT_READ, MAP_SHARED, fd, 0);
    madvise(pages, PAGES * page, MADV_RANDOM);

    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    read_pages(pages, page);
    getrusage(RUSAGE_SELF, &after);
    printf("%ld\n", after.ru_majflt - before.ru_majflt);
    return 0;
}
