#include "profiler/output/text/text_line.h"

#include "base/safe_text.h"

enum {
    LABEL_WIDTH = 9
};

void text_line_start(const struct terminal *terminal, const char *label)
{
    terminal_put(terminal, STYLE_STRONG, label);
    fprintf(terminal->stream, "%*s", LABEL_WIDTH - (int)strlen(label), "");
}

void text_line_print(const struct terminal *terminal, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = safe_text(text);
    text_line_start(terminal, label);
    terminal_put_wrapped(terminal, STYLE_PLAIN, safe, LABEL_WIDTH, LABEL_WIDTH);
}
