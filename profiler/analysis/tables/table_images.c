#include "profiler/analysis/tables/tables.h"

Table *table_of_images(const Profile *profile, const struct selection *selection)
{
    static const struct column columns[] = {
        {"process", UNIT_TEXT, .meaning = "that had it mapped; null for the kernel's"},
        {"pid", UNIT_ID, .meaning = "its id"},
        {"module", UNIT_TEXT, .meaning = "the file's name"},
        {"path", UNIT_TEXT, .meaning = "its path"},
        {"build_id", UNIT_TEXT, .meaning = "its build id"},
        {"address", UNIT_ADDRESS, .meaning = "at which it starts: on Linux, its code"},
        {"size", UNIT_BYTES, .meaning = "of the mapping"},
        {"file_offset", UNIT_BYTES, .meaning = "of that address"},
        {"start_s", UNIT_MOMENT,
         .meaning = "when it was mapped, or if inherited first used; null if before the trace"},
        {"end_s", UNIT_MOMENT, .meaning = "when Windows unloaded it"},
        {"names", UNIT_TEXT, .meaning = "where its names came from"},
        {"count", UNIT_COUNT, .meaning = "1"},
        {0},
    };
    Table *table = table_new_stored(columns);
    struct span span = selection_span(selection);
    for (guint i = 0; i < profile->tasks.images->len; i++) {
        const struct image *image = profile_image(profile, i);
        const struct profile_process *process = profile_process(profile, image->process);
        const struct profile_module *module = profile_module(profile, image->module);
        if ((image->start != NO_TIME && image->start >= span.until) ||
            MIN(image->end, process->end) < span.from)
            continue;
        const struct value cells[] = {
            text_value(image->process ? process->name : NULL),
            image->process ? integer_value(process->pid) : NULL_VALUE,
            text_value(module->name),
            text_value(module->path),
            text_value(module->build_id),
            integer_value((int64_t)image->address),
            integer_value((int64_t)image->size),
            integer_value((int64_t)image->file_offset),
            seconds_value(image->start),
            seconds_value(image->end),
            text_value(module->names_source),
            integer_value(1),
        };
        table_add_row(table, cells);
    }
    return table;
}
