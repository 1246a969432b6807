#include "profiler/trace/foreign_file.h"

#include <glib.h>
#include <string.h>

static const struct {
    size_t position;
    const char *magic;
    const char *description;
} known[] = {
    {0, "PK\x03\x04", "a zip archive; unpack it and name the .etl file inside"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "\3757zXZ", "compressed with xz; unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {0, "\177ELF", "a program, not a trace; record it with `truecycle record -- PROGRAM`"},
    {0, "{", "JSON, not a trace; `truecycle stat -o FILE` keeps counts for `compare`"},
    {74, "\x02\xc0", "an ETL trace whose header is cut short or damaged"},
};

const char *foreign_file_describe(const uint8_t *start, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        size_t length = strlen(known[i].magic);
        if (size >= known[i].position + length &&
            memcmp(start + known[i].position, known[i].magic, length) == 0)
            return known[i].description;
    }
    return size ? "not an ETL trace or a perf.data file: it starts like neither"
                : "empty; if it is being recorded with --delay, that is not over yet";
}
