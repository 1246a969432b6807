#include "symbolize/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

bool demangle_is_needed(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

static void cut_suffixes(char *name)
{
    static const char *const suffixes[] = {".cold",      ".constprop.", ".isra.",     ".part.",
                                           ".lto_priv.", ".llvm.",      ".localalias"};
    char *version = strchr(name, '@');
    if (version && version != name && !g_str_equal(version, "@plt"))
        *version = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        /* A letter after ".cold" makes it part of a name, as in Go's main.colder. */
        if (suffix && suffix != name && !g_ascii_isalpha(suffix[strlen(suffixes[i])]))
            *suffix = '\0';
    }
}

char *demangle(const char *symbol)
{
    g_autofree char *bare = g_strdup(symbol);
    cut_suffixes(bare);

    char *readable = demangle_is_needed(bare) ? cplus_demangle(bare, DMGL_AUTO | DMGL_ANSI) : NULL;
    char *name = g_utf8_make_valid(readable ? readable : bare, -1);
    free(readable);
    return name;
}
