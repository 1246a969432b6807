#include "profiler/record/windows/window_files.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/order.h"
#include "profiler/trace/window_join.h"

struct window_files {
    char *path;
    unsigned retain;
    uint64_t next_number;
    GArray *own; /* of uint64_t, the oldest first. Empty if all are kept */
};

static int stem_length(const char *path)
{
    return (int)strlen(path) - (g_str_has_suffix(path, ".etl") ? 4 : 0);
}

char *window_files_path(const char *path, uint64_t number)
{
    return g_strdup_printf("%.*s.%" PRIu64 "%s", stem_length(path), path, number,
                           path + stem_length(path));
}

static bool is_own(const WindowFiles *files, uint64_t number)
{
    g_autofree char *path = window_files_path(files->path, number);
    struct stat status;
    struct meta_series series;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           window_read_series(path, &series) && series.number == number;
}

/* 0 unless the entry is named like a window. */
static uint64_t number_in(const char *entry, const char *name)
{
    size_t stem = (size_t)stem_length(name);
    if (strncmp(entry, name, stem) != 0 || entry[stem] != '.')
        return 0;
    uint64_t number = g_ascii_strtoull(entry + stem + 1, NULL, 10);
    g_autofree char *proper = window_files_path(name, number);
    return g_str_equal(entry, proper) && number < INT64_MAX ? number : 0;
}

GArray *window_files_list(const char *path)
{
    GArray *numbers = g_array_new(false, false, sizeof(uint64_t));
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        uint64_t number = number_in(entry, name);
        if (number)
            g_array_append_val(numbers, number);
    }
    g_array_sort(numbers, order_numbers);
    return numbers;
}

uint64_t window_files_first_above(const char *path, uint64_t number)
{
    g_autoptr(GArray) numbers = window_files_list(path);
    for (guint i = 0; i < numbers->len; i++)
        if (g_array_index(numbers, uint64_t, i) > number)
            return g_array_index(numbers, uint64_t, i);
    return UINT64_MAX;
}

WindowFiles *window_files_new(const char *path, unsigned retain, uint64_t least_number)
{
    WindowFiles *files = g_new(WindowFiles, 1);
    *files = (WindowFiles){g_strdup(path), retain, least_number + 1,
                           g_array_new(false, false, sizeof(uint64_t))};
    g_autoptr(GArray) numbers = window_files_list(path);
    for (guint i = 0; i < numbers->len; i++) {
        uint64_t number = g_array_index(numbers, uint64_t, i);
        files->next_number = MAX(files->next_number, number + 1);
        if (retain && is_own(files, number))
            g_array_append_val(files->own, number);
    }
    return files;
}

void window_files_free(WindowFiles *files)
{
    g_array_unref(files->own);
    g_free(files->path);
    g_free(files);
}

uint64_t window_files_next_number(const WindowFiles *files)
{
    return files->next_number;
}

TraceFile *window_files_create(WindowFiles *files, GError **error)
{
    g_autofree char *path = window_files_path(files->path, files->next_number++);
    return trace_file_create(path, error);
}

void window_files_add(WindowFiles *files, uint64_t number)
{
    if (files->retain)
        g_array_append_val(files->own, number);
    while (files->own->len > files->retain) {
        uint64_t oldest = g_array_index(files->own, uint64_t, 0);
        g_autofree char *path = window_files_path(files->path, oldest);
        if (is_own(files, oldest))
            unlink(path);
        g_array_remove_index(files->own, 0);
    }
}
