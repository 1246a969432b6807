#include "profiler/system/command_line.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "profiler/trace/pack.h"

enum {
    MOST_EMPTY_ARGUMENTS = 3 /* at the end of a real command line */
};

static GPtrArray *secrets;

void command_line_hide(const char *secret)
{
    secrets = secrets ? secrets : g_ptr_array_new();
    if (*secret)
        g_ptr_array_add(secrets, g_strdup(secret));
}

char *command_line_mask(const char *text)
{
    GString *masked = g_string_new(text);
    for (guint i = 0; secrets && i < secrets->len; i++)
        g_string_replace(masked, secrets->pdata[i], "[hidden]", 0);
    return g_string_free(masked, false);
}

static void append_word(GString *line, const char *given)
{
    g_autofree char *masked = secrets ? command_line_mask(given) : NULL;
    const char *word = masked ? masked : given;
    bool plain = *word;
    for (const char *c = word; *c; c++)
        plain &= g_ascii_isalnum(*c) || *c & 0x80 || strchr("_-+=.,:/@%", *c);

    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", plain ? word : quoted);
}

char *command_line_join(char *const *argv)
{
    GString *line = g_string_new(NULL);
    for (; *argv; argv++)
        append_word(line, *argv);
    return g_string_free(line, false);
}

char *command_line_read(uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/cmdline", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    /* More than a record keeps, so that a longer line is marked as cut. */
    char words[PACK_MAX_TEXT_BYTES + 16];
    ssize_t size = read(fd, words, sizeof(words) - 1);
    close(fd);
    if (size <= 0)
        return NULL;
    words[size] = '\0';

    /* A program that has written a title over its arguments fills the rest with zeros or spaces. */
    size_t first = strlen(words);
    ssize_t used = size;
    while (used > 0 && !words[used - 1])
        used--;
    bool is_padded = size - used > MOST_EMPTY_ARGUMENTS + 1;
    if ((size_t)used <= first && (is_padded || strstr(words, ": ")))
        return *g_strchomp(words) ? g_strdup(words) : NULL;
    size = is_padded ? used : size;

    GString *line = g_string_new(NULL);
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        append_word(line, word);
    return g_string_free(line, false);
}

void command_line_disguise(const char *name)
{
    g_autofree char *arguments = NULL;
    gsize size;
    prctl(PR_SET_NAME, name);
    if (g_file_get_contents("/proc/self/cmdline", &arguments, &size, NULL))
        memset(program_invocation_name, 0, size);
}
