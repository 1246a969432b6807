/* What a stream can show, and how to put untrusted text on it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct terminal {
    FILE *stream;
    size_t width; /* SIZE_MAX for a file or a pipe, where nothing is cut */
    bool colour;
    bool unicode;
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

struct terminal terminal_of(FILE *stream);

/* `text` must be safe already. */
void terminal_put(const struct terminal *terminal, enum style style, const char *text);

/* Ends the line. The cursor is at `column`, and further lines start at `indent`. */
void terminal_put_wrapped(const struct terminal *terminal, enum style style, const char *text,
                          size_t column, size_t indent);

size_t terminal_width_of(const char *text);

/* Fits `width` by dropping template arguments, innermost first, and then the middle. */
char *terminal_shorten(const struct terminal *terminal, const char *text, size_t width);
