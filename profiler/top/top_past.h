/* The parts that `top` has been given: a few seconds to show, and a longer stretch to save. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/record/windows/part_feed.h"

typedef struct top_past TopPast;

/* It saves under the next free name of NAME.1.etl, NAME.2.etl and so on, made from `path`. */
TopPast *top_past_new(uint64_t shown_ns, uint64_t saved_ns, const char *path);
void top_past_free(TopPast *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TopPast, top_past_free)

/* Closes `fd`. */
void top_past_add(TopPast *past, int fd, const struct part_note *note);

/* These two need a first part. A save takes the next part in, and waits for another with its names.
 */
Profile *top_past_load(TopPast *past, GError **error);
void top_past_save(TopPast *past);

bool top_past_is_saving(const TopPast *past);

/* Saves what still waits, with the names that it has. */
void top_past_stop_waiting(TopPast *past);

/* What to tell the user of the saving since the last call, or NULL. */
char *top_past_take_news(TopPast *past);
