/*
 * The places in one language's source that stacks lead through.
 *
 * A place is a line of a function, together with the calls that a compiler has inlined around it.
 * Each gets a word, which stands in a stack like an address. The same place has the same word in
 * all processes of a recording.
 */
#pragma once

#include "profiler/naming/name_records.h"

typedef struct places Places;

/* Words count from `base`. The names go to `records`, for that module, unless it is NULL. */
Places *places_new(uint64_t base, uint32_t module, NameRecords *records);
void places_free(Places *places);

/*
 * `frames` has the innermost inlined function first. Functions of one name are told apart by `home`
 * and `variant`. This hashes every text, so keep the word for the next sample.
 */
uint64_t places_word(Places *places, const struct source_frame *frames, size_t depth);

/* For one frame without a file, such as a stub of the runtime's. */
uint64_t places_word_of_name(Places *places, const char *name);

/* For frames that are known to be there, but could not be read. */
uint64_t places_unread(const Places *places);

#define PLACES_LIMIT (1 << 20)
