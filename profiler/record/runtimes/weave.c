#include "profiler/record/runtimes/weave.h"

struct addition {
    size_t frame;
    uint64_t place;
};

void weave_init(struct weave *weave)
{
    weave->additions = g_array_new(false, false, sizeof(struct addition));
}

void weave_clear(struct weave *weave)
{
    g_array_unref(weave->additions);
}

void weave_begin(struct weave *weave)
{
    g_array_set_size(weave->additions, 0);
    memset(weave->is_hidden, 0, weave->depth);
}

void weave_add(struct weave *weave, size_t frame, uint64_t place)
{
    /* Each reader goes from the leaf to the root, so this moves only those of an earlier reader. */
    guint position = weave->additions->len;
    while (position > 0 &&
           g_array_index(weave->additions, struct addition, position - 1).frame > frame)
        position--;
    g_array_insert_vals(weave->additions, position, &(struct addition){frame, place}, 1);
}

void weave_replace(struct weave *weave, size_t frame, uint64_t place)
{
    weave->is_hidden[frame] = true;
    weave_add(weave, frame, place);
}

void weave_hide(struct weave *weave, size_t frame)
{
    weave->is_hidden[frame] |= frame > 0;
}

size_t weave_finish(struct weave *weave, uint64_t *words, size_t capacity)
{
    uint64_t native[UNWIND_MAX_FRAMES];
    memcpy(native, words, weave->depth * sizeof(*words));
    const struct addition *additions = (const void *)weave->additions->data;
    size_t depth = 0;
    for (size_t frame = 0, next = 0; frame < weave->depth; frame++) {
        if (!weave->is_hidden[frame] && depth++ < capacity)
            words[depth - 1] = native[frame];
        for (; next < weave->additions->len && additions[next].frame == frame; next++)
            if (depth++ < capacity)
                words[depth - 1] = additions[next].place;
    }
    return depth;
}
