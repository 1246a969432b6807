/* Numbers as people read them, whatever the locale. Each result is a value: use `.text`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct readable {
    char text[40];
};

struct readable readable_count(uint64_t count);      /* 12,345 */
struct readable readable_seconds(double seconds);    /* 1.23 s, 45.6 ms */
struct readable readable_time(uint64_t nanoseconds); /* the same */
struct readable readable_share(double fraction);     /* 12.3 % */
struct readable readable_large(double count);        /* 51.7 G */
struct readable readable_bytes(uint64_t bytes);      /* 1.2 MB */

/* The other way: a number with one of the units ns, us, ms, s, m and h. */
bool readable_parse_time(const char *text, uint64_t *nanoseconds);

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
