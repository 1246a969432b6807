#include "profiler/push/push_bookmark.h"

#include <glib.h>
#include <inttypes.h>

static char *bookmark_of(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_strconcat(directory, "/.", name, ".sent", NULL);
}

bool push_bookmark_read(const char *path, uint64_t *number)
{
    g_autofree char *bookmark = bookmark_of(path);
    g_autofree char *text = NULL;
    return g_file_test(bookmark, G_FILE_TEST_IS_REGULAR) &&
           g_file_get_contents(bookmark, &text, NULL, NULL) &&
           g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, INT64_MAX, number, NULL);
}

/* Should this fail, a restart sends some windows twice. */
void push_bookmark_write(const char *path, uint64_t number)
{
    g_autofree char *bookmark = bookmark_of(path);
    g_autofree char *text = g_strdup_printf("%" PRIu64 "\n", number);
    g_file_set_contents_full(bookmark, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
