/* The labelled lines that summaries are made of. */
#pragma once

#include "profiler/output/text/terminal.h"

G_GNUC_PRINTF(3, 4)
void text_line_print(const struct terminal *terminal, const char *label, const char *format, ...);

/* Only the start of such a line. */
void text_line_start(const struct terminal *terminal, const char *label);
