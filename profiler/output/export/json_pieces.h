/* JSON that is too large to build as a tree first, and so is appended piece by piece. */
#pragma once

#include "profiler/output/export/json.h"

/* Takes over `value`. */
void json_append(GString *text, json_t *value);

/* Takes over `object`, and leaves it open behind a comma, for more members. */
void json_append_open(GString *text, json_t *object);

/* Ends a list in which every item was followed by a comma. */
void json_close(GString *text, char bracket);
