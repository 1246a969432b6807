#include "profiler/analysis/views/source_text.h"

#include <sys/stat.h>

enum {
    LARGEST_SOURCE = 32 << 20
};

/* NULL, with the reason in `remark`, unless it can be read. The path comes from the trace. */
static GStrv read_source(const Profile *profile, const char *file, const char **remark)
{
    struct stat status;
    g_autofree char *path = g_strdup(file);
    g_autofree char *name = g_path_get_basename(file);
    for (char **directory = profile->code.symbol_paths;
         directory && *directory && stat(path, &status) < 0; directory++) {
        g_free(path);
        path = g_build_filename(*directory, name, NULL);
    }

    g_autofree char *text = NULL;
    *remark = "the source cannot be read here";
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > LARGEST_SOURCE || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    uint64_t modified = ETL_FILETIME_OF_UNIX_EPOCH + (uint64_t)status.st_mtim.tv_sec * 10000000 +
                        (uint64_t)status.st_mtim.tv_nsec / 100;
    *remark = modified > profile->file.header.start_time
                  ? "it is newer than the trace, so lines may have moved"
                  : NULL;
    return g_strsplit(text, "\n", -1);
}

struct source_text source_text_read(const Profile *profile, const char *file)
{
    struct source_text text = {.remark = "there is no line information; build with -g"};
    text.lines = file ? read_source(profile, file, &text.remark) : NULL;
    for (; text.lines && text.lines[text.count]; text.count++)
        text.bytes += strlen(text.lines[text.count]) + 1;
    return text;
}

void source_text_clear(struct source_text *text)
{
    g_clear_pointer(&text->lines, g_strfreev);
    text->count = 0;
}

char *source_text_line(const struct source_text *text, uint32_t number, size_t most_bytes)
{
    if (number == 0 || number > text->count)
        return NULL;
    const char *line = text->lines[number - 1];
    return g_strchomp(g_utf8_make_valid(line, (gssize)strnlen(line, most_bytes)));
}
