#include "pmu/events/suggest.h"

#include "pmu/events/libpfm.h"
#include "pmu/events/portable.h"
#include "pmu/events/sysfs_event.h"

enum {
    SUGGESTIONS = 3,
    LONGEST_NAME = 96,
};

static char *plain_spelling(const char *name)
{
    g_autofree char *cut = g_strndup(name, LONGEST_NAME);
    return g_strdelimit(g_ascii_strdown(cut, -1), "-.:", '_');
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_NAME + 1];
    size_t length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = MIN(MIN(row[j], row[j - 1]) + 1, diagonal + (*a != b[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

/* A name that merely goes on is nearer than its length would make it. */
static size_t distance(const char *wrong, const char *name)
{
    g_autofree char *plain = plain_spelling(name);
    size_t edits = edit_distance(wrong, plain);
    return strstr(plain, wrong) ? MIN(edits, 2) : edits;
}

static void add_name(void *names, const char *name, const char *description)
{
    g_ptr_array_add(names, g_strdup(name));
}

char *pmu_suggest(const struct pmu_machine *machine, const char *wrong)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    pmu_portable_list_names(names);
    libpfm_visit(machine->libpfm_pmu, add_name, names);
    sysfs_event_list_names(machine, names);

    g_autofree char *plain = plain_spelling(wrong);
    g_autofree size_t *distances = g_new(size_t, names->len);
    size_t least = SIZE_MAX;
    for (guint i = 0; i < names->len; i++) {
        distances[i] = distance(plain, names->pdata[i]);
        least = MIN(least, distances[i]);
    }

    GString *text = g_string_new(NULL);
    int listed = 0;
    for (size_t wanted = least; wanted <= MIN(least + 1, strlen(plain) / 2 + 1); wanted++)
        for (guint i = 0; i < names->len && listed < SUGGESTIONS; i++)
            if (distances[i] == wanted)
                g_string_append_printf(
                    text, "%s%s", listed++ ? ", " : "The nearest: ", (const char *)names->pdata[i]);
    g_string_append(text, listed ? ". " : "");
    return g_string_free(g_string_append(text, "`truecycle list PATTERN` searches all names."),
                         false);
}
