/*
 * The tables of one thread in the Firefox Profiler's format. Each is an object of columns with a
 * length, and holds only what the thread uses. Libraries are numbered as the profile's modules.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

/* The first are those of enum frame_kind. */
enum firefox_category {
    FIREFOX_WAIT = FRAME_MARKER + 1,
    FIREFOX_CATEGORIES,
};

/* A table that is filled a row at a time, as the text of its columns. */
typedef struct firefox_table FirefoxTable;

/* The names have spaces between them. */
FirefoxTable *firefox_table_new(const char *columns);

/* The cells are JSON with '|' between them, which none may hold. Returns the row's index. */
G_GNUC_PRINTF(2, 3) uint32_t firefox_table_add(FirefoxTable *table, const char *cells, ...);

/* Appends it as a member of an object, with `more` members of its own and a comma, and frees it. */
void firefox_table_finish(FirefoxTable *table, const char *name, const char *more, GString *text);

typedef struct firefox_code FirefoxCode;

/* It sets the entry in `used_modules` of each module that it mentions. */
FirefoxCode *firefox_code_new(const Profile *profile, bool *used_modules);

/* Both give an index. */
uint32_t firefox_code_string(FirefoxCode *code, const char *string);
uint32_t firefox_code_stack(FirefoxCode *code, uint32_t stack);

/* Appends the tables of stacks, frames, functions, symbols, resources and strings, and frees it. */
void firefox_code_finish(FirefoxCode *code, GString *text);
