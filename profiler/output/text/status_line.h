/*
 * A live line at the foot of the terminal, which the recorded command shares with us.
 *
 * The last row is kept out of the scrolling region, so the command's output and prompts are never
 * overwritten. The line gives way while we are in the background, and to full-screen programs.
 */
#pragma once

#include <stdbool.h>

/* Starts zeroed. Does nothing unless standard error is a terminal. */
struct status_line {
    unsigned row; /* 0 while hidden */
};

void status_line_show(struct status_line *line, const char *text, bool is_warning);
void status_line_hide(struct status_line *line);
