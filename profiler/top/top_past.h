/* The parts that `top` has been given: a few seconds to show, and a longer stretch to save. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/record/windows/part_feed.h"

typedef struct top_past TopPast;

TopPast *top_past_new(uint64_t shown_ns, uint64_t saved_ns);
void top_past_free(TopPast *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TopPast, top_past_free)

/* Closes `fd`. */
void top_past_add(TopPast *past, int fd, const struct part_note *note);

/* These two need a first part. */
Profile *top_past_load(TopPast *past, GError **error);

/* Under the first free name of NAME.1.etl, NAME.2.etl and so on. Returns what to tell the user. */
char *top_past_save(TopPast *past, const char *path);
