#include "profiler/analysis/tables/stack_cells.h"

#include "profiler/analysis/model/frame_walk.h"

struct value stack_cells_text(Table *table, const Profile *profile, uint32_t stack)
{
    GString *text = g_string_new(NULL);
    frame_walk_append_folded(text, profile, stack);
    return table_take_text(table, g_string_free(text, false));
}

struct value stack_cells_frames(Table *table, const Profile *profile, uint32_t stack)
{
    static const struct column columns[] = {{"function", UNIT_TEXT}, {"file", UNIT_TEXT},
                                            {"line", UNIT_ID},       {"module", UNIT_TEXT},
                                            {"inlined", UNIT_FLAG},  {0}};
    Table *frames = table_new_stored(columns);
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);) {
        const struct value cells[] = {
            text_value(walk.function->name),
            text_value(walk.frame->file),
            integer_unless_zero(walk.frame->line),
            walk.function->kind == FUNCTION_MARKER ? NULL_VALUE : text_value(walk.module->name),
            integer_value(walk.is_inlined),
        };
        table_add_row(frames, cells);
    }
    return table_take_table(table, frames);
}
