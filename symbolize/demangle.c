#include "symbolize/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

enum {
    PIECE_SUFFIXES = 5, /* the first so many; the others only make a local name unique */
    RUST_HASH_DIGITS = 16,
    SHOWN_HASH_DIGITS = 6,
};

static const char *const suffixes[] = {".cold",       ".constprop.", ".isra.", ".part.",
                                       ".localalias", ".lto_priv.",  ".llvm.", ".__uniq."};

static bool is_d(const char *symbol)
{
    return g_str_has_prefix(symbol, "_D") &&
           (g_ascii_isdigit(symbol[2]) || g_str_equal(symbol, "_Dmain"));
}

bool demangle_is_needed(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R") || is_d(symbol);
}

static const char *find_suffix(const char *symbol, size_t kinds)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; dot != symbol && i < kinds; i++)
            /* A letter after ".cold" makes it part of a name, as in Go's main.colder. */
            if (g_str_has_prefix(dot, suffixes[i]) && !g_ascii_isalpha(dot[strlen(suffixes[i])]))
                return dot;
    return NULL;
}

size_t demangle_stem_length(const char *symbol)
{
    const char *suffix = find_suffix(symbol, G_N_ELEMENTS(suffixes));
    size_t length = suffix ? (size_t)(suffix - symbol) : strlen(symbol);
    const char *version = memchr(symbol, '@', length);
    return version && version != symbol && !g_str_equal(version, "@plt")
               ? (size_t)(version - symbol)
               : length;
}

bool demangle_is_piece(const char *symbol)
{
    return find_suffix(symbol, PIECE_SUFFIXES);
}

/* Rust's older symbols end in "17h", a hash of all that the name leaves out, and "E". */
static char *rust_hash(const char *symbol)
{
    const char *hash = g_strrstr(symbol, "17h");
    return hash && strspn(hash + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
                   g_str_equal(hash + 3 + RUST_HASH_DIGITS, "E")
               ? g_strdup_printf(" #%.*s", SHOWN_HASH_DIGITS, hash + 3)
               : NULL;
}

static struct function_name of_cpp_or_rust(const char *symbol)
{
    char *name = cplus_demangle(symbol, DMGL_AUTO | DMGL_ANSI);
    char *variant = name ? rust_hash(symbol) : NULL;
    g_autofree char *whole =
        name && !variant
            ? cplus_demangle(symbol, DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP)
            : NULL;
    const char *found = whole ? strstr(whole, name) : NULL;
    const char *parameters = found ? found + strlen(name) : whole ? strrchr(whole, '(') : NULL;
    return (struct function_name){name, parameters && *parameters ? g_strdup(parameters) : variant};
}

/* libiberty always prints D's parameters. They are the last pair of parentheses. */
static struct function_name of_d(const char *symbol)
{
    char *name = cplus_demangle(symbol, DMGL_DLANG);
    char *place = name ? strrchr(name, ')') : NULL;
    if (!place || strchr(place, '.'))
        return (struct function_name){name};
    for (int depth = 1; depth > 0 && place > name;) {
        place--;
        depth += (*place == ')') - (*place == '(');
    }
    char *parameters = place > name ? g_strdup(place) : NULL;
    if (parameters)
        *place = '\0';
    return (struct function_name){name, parameters};
}

/* An overload ends in its number, and a nested subprogram in a dot and another. */
static struct function_name of_ada(const char *numbered)
{
    g_autofree char *symbol = g_strndup(numbered, strcspn(numbered, "."));
    g_autofree char *name = cplus_demangle(symbol, DMGL_GNAT);
    const char *last = g_strrstr(symbol, "__");
    if (!name || *name == '<')
        return (struct function_name){0};
    return (struct function_name){g_steal_pointer(&name), last && g_ascii_isdigit(last[2])
                                                              ? g_strconcat(" #", last + 2, NULL)
                                                              : NULL};
}

struct function_name demangle(const char *symbol, bool is_ada)
{
    g_autofree char *stem = g_strndup(symbol, demangle_stem_length(symbol));
    struct function_name raw = is_d(stem)                 ? of_d(stem)
                               : demangle_is_needed(stem) ? of_cpp_or_rust(stem)
                               : is_ada                   ? of_ada(stem)
                                                          : (struct function_name){0};
    struct function_name valid = {g_utf8_make_valid(raw.name ? raw.name : stem, -1),
                                  raw.variant ? g_utf8_make_valid(raw.variant, -1) : NULL};
    demangle_clear(&raw);
    return valid;
}

void demangle_clear(struct function_name *name)
{
    g_clear_pointer(&name->name, g_free);
    g_clear_pointer(&name->variant, g_free);
}
