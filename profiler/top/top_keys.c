#include "profiler/top/top_keys.h"

static const struct top_row *row_at(const TopScene *scene, guint index)
{
    return scene && index < scene->rows->len ? &g_array_index(scene->rows, struct top_row, index)
                                             : NULL;
}

void top_keys_rebuild(struct top_state *state, const Profile *profile)
{
    TopScene *scene = top_scene_new(profile, &state->choices);
    const struct top_row *was = state->has_moved ? row_at(state->scene, state->cursor) : NULL;
    for (guint i = 0; was && i < scene->rows->len; i++) {
        const struct top_row *row = row_at(scene, i);
        if (row->pid == was->pid && g_str_equal(row->name, was->name) &&
            g_str_equal(row->module, was->module))
            state->cursor = i;
    }
    state->cursor = MIN(state->cursor, MAX(scene->rows->len, 1) - 1);
    g_clear_pointer(&state->scene, top_scene_free);
    state->scene = scene;
}

static void go_to_top(struct top_state *state)
{
    state->cursor = 0;
    state->has_moved = false;
}

static void turn_to(struct top_state *state, enum top_page page)
{
    state->choices.page = page;
    g_clear_pointer(&state->choices.search, g_free);
    if (page != TOP_CALLERS)
        g_clear_pointer(&state->choices.trail, g_ptr_array_unref);
    go_to_top(state);
}

static void open_row(struct top_state *state)
{
    TopChoices *choices = &state->choices;
    const struct top_row *row = row_at(state->scene, state->cursor);
    if (row && choices->page == TOP_PROCESSES) {
        g_free(choices->process);
        choices->process = row->pid < 0 ? NULL : g_strdup(row->name);
        choices->pid = (uint32_t)row->pid;
        turn_to(state, TOP_FUNCTIONS);
    } else if (row) {
        choices->trail = choices->trail ? choices->trail : g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(choices->trail, g_strdup(row->name));
        turn_to(state, TOP_CALLERS);
    }
}

/* Undoes the innermost choice. */
static void go_back(struct top_state *state)
{
    TopChoices *choices = &state->choices;
    if (choices->search)
        turn_to(state, choices->page);
    else if (choices->trail && choices->trail->len > 1)
        g_ptr_array_set_size(choices->trail, (int)choices->trail->len - 1);
    else if (choices->page != TOP_FUNCTIONS)
        turn_to(state, TOP_FUNCTIONS);
    else
        g_clear_pointer(&choices->process, g_free);
    go_to_top(state);
}

static void type(struct top_state *state, int key)
{
    GString *search = g_string_new(state->choices.search);
    state->is_typing = key != TOP_KEY_ENTER && key != TOP_KEY_BACK;
    if (key == TOP_KEY_BACK)
        g_string_truncate(search, 0);
    else if (key == TOP_KEY_ERASE && search->len > 0)
        g_string_truncate(search,
                          (gsize)(g_utf8_prev_char(search->str + search->len) - search->str));
    else if (key < TOP_KEY_UP && g_unichar_isprint((gunichar)key))
        g_string_append_unichar(search, (gunichar)key);
    g_free(state->choices.search);
    state->choices.search = g_string_free(search, search->len == 0);
    go_to_top(state);
}

static void move_cursor(struct top_state *state, int key)
{
    guint step = key == TOP_KEY_PAGE_UP || key == TOP_KEY_PAGE_DOWN ? top_screen_rows() : 1;
    guint count = state->scene ? state->scene->rows->len : 0;
    if (key == TOP_KEY_UP || key == TOP_KEY_PAGE_UP || key == 'k')
        state->cursor -= MIN(state->cursor, step);
    else
        state->cursor = MIN(state->cursor + step, MAX(count, 1) - 1);
    state->has_moved = true;
}

enum top_wish top_keys_apply(struct top_state *state, int key)
{
    if (key == TOP_KEY_OTHER)
        return TOP_WISH_NONE;
    g_clear_pointer(&state->message, g_free);
    if (state->is_typing) {
        type(state, key);
    } else if (key == 'q' || key == 'w') {
        return key == 'q' ? TOP_WISH_TO_LEAVE : TOP_WISH_TO_SAVE;
    } else if (key == 'p') {
        turn_to(state, state->choices.page == TOP_PROCESSES ? TOP_FUNCTIONS : TOP_PROCESSES);
    } else if (key == 's') {
        state->choices.sorts_by_total ^= true;
        go_to_top(state);
    } else if (key == '/') {
        state->is_typing = true;
    } else if (key == ' ') {
        state->is_paused ^= true;
    } else if (key == TOP_KEY_ENTER) {
        open_row(state);
    } else if (key == TOP_KEY_BACK || key == TOP_KEY_ERASE) {
        go_back(state);
    } else if ((key >= TOP_KEY_UP && key <= TOP_KEY_PAGE_DOWN) || key == 'j' || key == 'k') {
        move_cursor(state, key);
    }
    return TOP_WISH_NONE;
}
