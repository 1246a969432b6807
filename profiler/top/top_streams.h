/*
 * While the table has the terminal, what the command and the recorder would print there waits in a
 * file. Only its end is kept.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <termios.h>

struct top_streams {
    int terminal, errors;
    struct termios settings;
    FILE *log;   /* NULL if nothing is held */
    off_t start; /* of what it holds */
    bool is_cut;
};

/* Takes note of the terminal. The table's process starts between this and the redirection. */
struct top_streams top_streams_open(void);
void top_streams_redirect(const struct top_streams *streams);

/* Frees the space of all but the end. */
void top_streams_trim(struct top_streams *streams);

/* Puts the terminal in order after a table that could not do so itself. */
void top_streams_rescue(const struct top_streams *streams);

/* Prints what has been held so far, and gives the recorder its standard error back. */
void top_streams_release(struct top_streams *streams);
