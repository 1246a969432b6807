#include "profiler/record/runtimes/jvm/jvm_names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define LAMBDA "$$Lambda"

/* A hidden class ends in its address, and that of a lambda may have a serial number before that. */
static size_t stable_length(const char *class_name)
{
    const char *lambda = g_strrstr(class_name, LAMBDA);
    const char *ending = lambda ? lambda + strlen(LAMBDA) : NULL;
    if (ending && ending[0] == '$' && g_ascii_isdigit(ending[1]))
        return (size_t)(ending - class_name);
    const char *address = strstr(class_name, "+0x");
    return address ? (size_t)(address - class_name) : strlen(class_name);
}

char *jvm_names_function(const char *class_name, const char *method)
{
    char *name = g_strdup_printf("%.*s.%s", (int)stable_length(class_name), class_name, method);
    return g_strdelimit(name, "/", '.');
}

char *jvm_names_file(const char *class_name, const char *file)
{
    const char *slash = strrchr(class_name, '/');
    return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - class_name) : 0, class_name, file);
}

/* Returns what follows the type. */
static const char *append_type(GString *text, const char *type)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    if (*type != 'L') {
        const char *letter = *type ? strchr(letters, *type) : NULL;
        g_string_append(text, letter ? primitives[letter - letters] : "?");
        return type + (*type != '\0');
    }
    const char *end = type + strcspn(type, ";");
    const char *start = end;
    while (start > type + 1 && start[-1] != '/')
        start--;
    g_string_append_len(text, start, end - start);
    return end + (*end != '\0');
}

char *jvm_names_parameters(const char *signature)
{
    GString *text = g_string_new("(");
    for (const char *next = signature + (*signature == '('); *next && *next != ')';) {
        size_t dimensions = strspn(next, "[");
        if (text->len > 1)
            g_string_append(text, ", ");
        next = append_type(text, next + dimensions);
        while (dimensions-- > 0)
            g_string_append(text, "[]");
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}
