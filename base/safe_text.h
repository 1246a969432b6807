/* Text from a trace, made fit for a terminal. */
#pragma once

/* Valid UTF-8 with control characters, which a terminal would obey, spelt as \x1b or \u202e. */
char *safe_text(const char *text);
