/*
 * The traces that were there before. The last one becomes PATH.old.
 *
 * A recording that holds nothing, as when its command fails at once, must not cost a good one. So
 * it never replaces a good PATH.old, and what it displaces waits as PATH.older for a better one.
 */
#pragma once

#include <stdbool.h>

/* Starts zeroed. */
struct backups {
    char *old, *older;
    bool last_is_good, old_is_good;
};

/* Returns NULL, or why the files there must not be touched. The caller frees that. */
char *backups_survey(struct backups *backups, const char *path);
void backups_clear(struct backups *backups);

/* Makes way at `path`. False with errno set. */
bool backups_rotate(const struct backups *backups, const char *path);

/* Call with the new trace, once it is whole. */
void backups_trim(const struct backups *backups, const char *path);
