#include "profiler/output/text/status_line.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/safe_text.h"
#include "profiler/output/text/terminal.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MAKE_ROOM "\033D\033[A" /* down and up again, which scrolls only from the last row */
#define SCROLL_ABOVE "\033[1;%ur"
#define SCROLL_ALL "\033[r"
#define CLEAR_ROW "\033[%u;1H\033[2K"

enum {
    DEFAULT_ROWS = 24
};

/* The last row, or 0 if it is not ours to use. */
static unsigned available_row(void)
{
    struct termios modes;
    struct winsize size = {0};
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (tcgetattr(STDERR_FILENO, &modes) < 0 || !(modes.c_lflag & ICANON) ||
        (foreground > 0 && foreground != getpgrp()) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return 0;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    if (size.ws_row == 0)
        return DEFAULT_ROWS;
    return size.ws_row > 2 ? size.ws_row : 0;
}

void status_line_hide(struct status_line *line)
{
    if (line->row)
        fprintf(stderr, SAVE_CURSOR SCROLL_ALL CLEAR_ROW RESTORE_CURSOR, line->row);
    line->row = 0;
}

void status_line_show(struct status_line *line, const char *text, bool is_warning)
{
    unsigned row = available_row();
    if (row != line->row)
        status_line_hide(line);
    if (!row)
        return;

    struct terminal terminal = terminal_of(stderr);
    g_autofree char *safe = safe_text(text);
    g_autofree char *fitted = terminal_shorten(&terminal, safe, terminal.width - 1);
    const char *style = is_warning ? "\033[0;7;33m" : "\033[0;7m";

    /* One write, so that the command's output cannot land in the middle. */
    fprintf(stderr, "%s" SAVE_CURSOR SCROLL_ABOVE CLEAR_ROW "%s%s" RESTORE_CURSOR,
            line->row ? "" : MAKE_ROOM, row - 1, row, terminal.colour ? style : "", fitted);
    line->row = row;
}
