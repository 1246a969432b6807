/* The identity of files. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether two paths lead to one file, through links or not. */
static inline bool same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
