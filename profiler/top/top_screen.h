/* Draws a scene with ncurses. Text from the target is made safe here. */
#pragma once

#include "profiler/top/top_scene.h"

/* What is on the screen beside the scene. */
struct top_frame {
    const char *target;
    const Assessment *assessment;
    const char *message; /* in place of the keys; may be NULL */
    bool is_paused;
    guint cursor;
};

/* Whether ncurses can move the cursor of the terminal in TERM. */
bool top_screen_is_possible(void);

void top_screen_open(void);
void top_screen_close(void);

/* For another process, after the one that had the screen open has died. */
void top_screen_rescue(int fd);

/* The scene and the assessment are NULL before the first part has come. */
void top_screen_draw(const TopScene *scene, const struct top_frame *frame);

enum top_key {
    TOP_KEY_NONE = -1,
    /* Below these, a key is its character. */
    TOP_KEY_UP = 0x110000,
    TOP_KEY_DOWN,
    TOP_KEY_PAGE_UP,
    TOP_KEY_PAGE_DOWN,
    TOP_KEY_ENTER,
    TOP_KEY_BACK,
    TOP_KEY_ERASE,
    TOP_KEY_OTHER,
};

/* Does not wait. */
int top_screen_key(void);

/* How many rows fit. */
guint top_screen_rows(void);
