#include "profiler/output/text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/safe_text.h"

enum {
    DEFAULT_WIDTH = 80,
    PROSE_WIDTH = 100, /* longer lines are hard to read however wide the window */
};

struct terminal terminal_of(FILE *stream)
{
    struct terminal terminal = {stream, SIZE_MAX, false, g_get_charset(NULL)};
    if (!isatty(fileno(stream)))
        return terminal;

    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    const char *no_colour = g_getenv("NO_COLOR");
    terminal.width = size.ws_col ? size.ws_col : DEFAULT_WIDTH;
    terminal.colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return terminal;
}

void terminal_put(const struct terminal *terminal, enum style style, const char *text)
{
    static const char *const codes[] = {[STYLE_STRONG] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_WARNING] = "33",
                                        [STYLE_BAD] = "1;31"};
    if (terminal->colour && style != STYLE_PLAIN)
        fprintf(terminal->stream, "\033[%sm%s\033[m", codes[style], text);
    else
        fputs(text, terminal->stream);
}

/* Up to the next space that is neither inside `a command` nor before a unit. */
static size_t word_length(const char *text, size_t longest)
{
    bool quoted = false;
    size_t length = 0;
    for (; text[length]; length++) {
        quoted ^= text[length] == '`';
        if (text[length] == ' ' && ((!quoted && text[length + 1] != '%') || length > longest))
            break;
    }
    return length > longest && strcspn(text, " ") < length ? strcspn(text, " ") : length;
}

void terminal_put_wrapped(const struct terminal *terminal, enum style style, const char *text,
                          size_t column, size_t indent)
{
    size_t limit = terminal->width == SIZE_MAX ? SIZE_MAX : MIN(terminal->width, PROSE_WIDTH);
    size_t room = limit > indent + 10 ? limit - indent : 10;
    g_autoptr(GString) line = g_string_new(NULL);

    while (*text) {
        g_autofree char *whole = g_strndup(text, word_length(text, room));
        g_autofree char *word = terminal_shorten(terminal, whole, room);
        if (column + (line->len > 0) + terminal_width_of(word) > limit && column > indent) {
            terminal_put(terminal, style, line->str);
            fprintf(terminal->stream, "\n%*s", (int)indent, "");
            g_string_truncate(line, 0);
            column = indent;
        }
        column += (line->len > 0) + terminal_width_of(word);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
        text += strlen(whole);
        text += *text == ' ';
    }
    terminal_put(terminal, style, line->str);
    fputc('\n', terminal->stream);
}

static size_t character_width(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
}

size_t terminal_width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* Without what lies inside more than `levels` of angle brackets. */
static char *fold_templates(const char *text, int levels, const char *ellipsis)
{
    GString *folded = g_string_new(NULL);
    int depth = 0;
    for (const char *next = text; *next; next++) {
        depth -= *next == '>' && depth > 0;
        if (depth <= levels)
            g_string_append_c(folded, *next);
        bool is_operator = g_str_has_suffix(folded->str, "operator<") ||
                           g_str_has_suffix(folded->str, "operator<<");
        if (*next == '<' && !is_operator && ++depth == levels + 1)
            g_string_append(folded, ellipsis);
    }
    return g_string_free(folded, false);
}

/* Keeps more of the end, which is the telling part of both a path and a qualified name. */
static char *cut_middle(const char *text, size_t width, const char *ellipsis)
{
    size_t room = width - MIN(width, terminal_width_of(ellipsis));
    size_t used = 0;
    const char *head_end = text;
    for (; used + character_width(head_end) <= room / 3; head_end = g_utf8_next_char(head_end))
        used += character_width(head_end);

    const char *tail = text + strlen(text);
    for (; used + character_width(g_utf8_prev_char(tail)) <= room; tail = g_utf8_prev_char(tail))
        used += character_width(g_utf8_prev_char(tail));
    return g_strdup_printf("%.*s%s%s", (int)(head_end - text), text, ellipsis, tail);
}

char *terminal_shorten(const struct terminal *terminal, const char *text, size_t width)
{
    const char *ellipsis = terminal->unicode ? "…" : "..";
    g_autofree char *shorter = g_strdup(text);
    for (int levels = 2; levels >= 0 && terminal_width_of(shorter) > width; levels--) {
        g_free(shorter);
        shorter = fold_templates(text, levels, ellipsis);
    }
    return terminal_width_of(shorter) > width ? cut_middle(shorter, width, ellipsis)
                                              : g_steal_pointer(&shorter);
}
