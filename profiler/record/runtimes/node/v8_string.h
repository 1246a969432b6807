/* V8's strings, which may be made of other strings, or have their characters outside the heap. */
#pragma once

#include "profiler/record/runtimes/node/v8_heap.h"

/* Sees one piece after the other, in UTF-16. */
typedef void v8_string_visitor(void *context, const gunichar2 *characters, size_t count);

bool v8_string_is(struct v8_heap *heap, uint64_t object);

/* Visits up to `most` characters. False if some of those could not be read. */
bool v8_string_visit(struct v8_heap *heap, uint64_t string, uint32_t most, v8_string_visitor *visit,
                     void *context);

/* As UTF-8, cut if it is long. NULL if it is unreadable or no string. */
char *v8_string_text(struct v8_heap *heap, uint64_t string);
