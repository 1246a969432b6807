#include "profiler/top/top_screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <unistd.h>

#include "base/safe_text.h"
#include "profiler/output/text/terminal.h"

/* Its macros are common words, such as `lines` and `columns`. */
#include <term.h>

enum {
    HEAD_ROWS = 5,
    WIDEST_MODULE = 24,
    ESCAPE_DELAY_MS = 25,
    ESCAPE = 27,
    DELETE = 127,
};

#define KEYS "q quit  p process  s sort  / search  Enter callers  Space pause  w save"

bool top_screen_is_possible(void)
{
    int problem;
    if (setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return false;
    bool can_move = cursor_address;
    del_curterm(cur_term);
    return can_move;
}

void top_screen_open(void)
{
    initscr();
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (!terminal_of(stdout).colour || start_color() != OK)
        return;
    use_default_colors();
    init_pair(1 + VERDICT_GOOD, COLOR_GREEN, -1);
    init_pair(1 + VERDICT_DEGRADED, COLOR_YELLOW, -1);
    init_pair(1 + VERDICT_BAD, COLOR_RED, -1);
}

/* After a resize, tmux would push what is left on the screen into the user's scrollback. */
void top_screen_close(void)
{
    clear();
    refresh();
    endwin();
}

void top_screen_rescue(int fd)
{
    int problem;
    if (setupterm(NULL, fd, &problem) != OK)
        return;
    const char *const undoing[] = {exit_attribute_mode, keypad_local, cursor_normal, exit_ca_mode};
    for (size_t i = 0; i < G_N_ELEMENTS(undoing); i++)
        if (undoing[i])
            dprintf(fd, "%s", undoing[i]);
    del_curterm(cur_term);
}

/* At the cursor, shortened or padded to `width`. */
static void put(const char *text, int width)
{
    struct terminal terminal = terminal_of(stdout);
    g_autofree char *safe = safe_text(text);
    g_autofree char *fitted =
        width > 0 ? terminal_shorten(&terminal, safe, (size_t)width) : g_strdup("");
    g_autofree char *local = g_convert_with_fallback(
        fitted, -1, terminal.unicode ? "UTF-8" : "ASCII", "UTF-8", "?", NULL, NULL, NULL);
    addstr(local ? local : "");
    for (int used = (int)terminal_width_of(fitted); used < width; used++)
        addch(' ');
}

static void put_line(int row, attr_t style, const char *text)
{
    if (move(row, 0) == ERR)
        return;
    attrset((int)style);
    put(text, COLS - (row == LINES - 1));
    attrset(A_NORMAL);
}

static void put_row(int row, attr_t style, const struct top_row *cells, int module_width)
{
    int figures = MIN((int)strlen(cells->figures) + 2, COLS);
    module_width = MIN(module_width, (COLS - figures) / 3);
    if (move(row, 0) == ERR)
        return;
    attrset((int)style);
    g_autofree char *start = g_strdup_printf("%-*.*s", figures, figures, cells->figures);
    addstr(start);
    put(cells->name, COLS - figures - module_width - 1);
    put("", MIN(COLS - figures, 1));
    put(cells->module, module_width);
    attrset(A_NORMAL);
}

guint top_screen_rows(void)
{
    return (guint)MAX(LINES - HEAD_ROWS - 1, 1);
}

static void draw_rows(const TopScene *scene, guint cursor)
{
    guint first = cursor / top_screen_rows() * top_screen_rows();
    guint end = MIN(first + top_screen_rows(), scene->rows->len);
    const struct top_row *rows = (const struct top_row *)scene->rows->data;
    size_t widest = strlen(scene->module_heading);
    for (guint i = first; i < end; i++) {
        g_autofree char *module = safe_text(rows[i].module);
        widest = MAX(widest, MIN(terminal_width_of(module), WIDEST_MODULE));
    }
    put_row(HEAD_ROWS - 1, A_BOLD | A_UNDERLINE,
            &(struct top_row){scene->heading, (char *)scene->name_heading,
                              (char *)scene->module_heading},
            (int)widest);
    for (guint i = first; i < end; i++)
        put_row(HEAD_ROWS + (int)(i - first), i == cursor ? A_REVERSE : A_NORMAL, &rows[i],
                (int)widest);
    if (scene->rows->len == 0)
        put_line(HEAD_ROWS, A_DIM, "Nothing of this ran in that time.");
}

static void draw_verdict(const Assessment *assessment)
{
    const struct finding *gravest =
        assessment->verdict == VERDICT_GOOD ? NULL : assessment->findings->pdata[0];
    g_autofree char *text = gravest ? g_strdup_printf("Verdict %s [%s]: %s",
                                                      assessment_verdict_name(assessment->verdict),
                                                      gravest->code, gravest->message)
                                    : g_strdup("Verdict good");
    if (g_utf8_strlen(text, -1) > COLS) /* its start says the most */
        *g_utf8_offset_to_pointer(text, COLS) = '\0';
    put_line(2, COLOR_PAIR(1 + assessment->verdict), text);
}

void top_screen_draw(const TopScene *scene, const struct top_frame *frame)
{
    erase();
    g_autofree char *head =
        g_strconcat(frame->is_paused ? "[paused] " : "", "truecycle top: ", frame->target, NULL);
    put_line(0, A_BOLD, head);
    put_line(1, A_NORMAL, scene ? scene->summary : "Waiting for the first samples.");
    if (scene) {
        draw_verdict(frame->assessment);
        put_line(3, A_NORMAL, scene->title);
        draw_rows(scene, frame->cursor);
    }
    g_autofree char *keys = g_strndup(KEYS, (gsize)MAX(COLS - 1, 0));
    put_line(LINES - 1, frame->message ? A_BOLD : A_DIM, frame->message ? frame->message : keys);
    refresh();
}

int top_screen_key(void)
{
    static const int special[][2] = {{KEY_UP, TOP_KEY_UP},         {KEY_DOWN, TOP_KEY_DOWN},
                                     {KEY_PPAGE, TOP_KEY_PAGE_UP}, {KEY_NPAGE, TOP_KEY_PAGE_DOWN},
                                     {KEY_ENTER, TOP_KEY_ENTER},   {KEY_RIGHT, TOP_KEY_ENTER},
                                     {KEY_LEFT, TOP_KEY_BACK},     {KEY_BACKSPACE, TOP_KEY_ERASE}};
    wint_t key;
    int kind = get_wch(&key);
    for (size_t i = 0; kind == KEY_CODE_YES && i < G_N_ELEMENTS(special); i++)
        if ((int)key == special[i][0])
            return special[i][1];
    if (kind != OK)
        return kind == ERR ? TOP_KEY_NONE : TOP_KEY_OTHER;
    if (key == '\n' || key == '\r')
        return TOP_KEY_ENTER;
    return key == ESCAPE ? TOP_KEY_BACK : key == DELETE || key == '\b' ? TOP_KEY_ERASE : (int)key;
}
