/* What each key does in `top`. */
#pragma once

#include "profiler/top/top_screen.h"

/* Starts zeroed. */
struct top_state {
    TopChoices choices;
    TopScene *scene; /* NULL at first */
    guint cursor;
    bool has_moved; /* the cursor then stays on its row's name while the order changes */
    bool is_paused, is_typing;
    char *message; /* until the next key; may be NULL */
};

enum top_wish {
    TOP_WISH_NONE,
    TOP_WISH_TO_SAVE,
    TOP_WISH_TO_LEAVE,
};

enum top_wish top_keys_apply(struct top_state *state, int key);

/* Makes the scene anew, after a key or for a newer profile. */
void top_keys_rebuild(struct top_state *state, const Profile *profile);
