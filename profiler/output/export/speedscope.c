#include "profiler/output/export/speedscope.h"

#include "config.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/views/timeline.h"
#include "profiler/output/export/json_pieces.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct writer {
    const Profile *profile;
    bool in_seconds;
    GString *text;
    json_t *frames;
    uint32_t *frame_numbers; /* by function, from 1 */
    GArray *stack;           /* of uint32_t, leaf first */
};

static uint32_t frame_of(struct writer *writer, const struct frame_walk *walk)
{
    uint32_t *number = &writer->frame_numbers[walk->frame->function];
    if (!*number) {
        json_t *frame = json_pack("{s:o}", "name", json_text(walk->function->name));
        if (walk->frame->file || walk->kind != FRAME_MARKER)
            json_object_set_new(
                frame, "file",
                json_text(walk->frame->file ? walk->frame->file : walk->module->name));
        if (walk->function->start_line)
            json_object_set_new(frame, "line", json_integer(walk->function->start_line));
        json_array_append_new(writer->frames, frame);
        *number = (uint32_t)json_array_size(writer->frames);
    }
    return *number - 1;
}

static void put_stack(struct writer *writer, uint32_t stack)
{
    const Profile *profile = writer->profile;
    g_array_set_size(writer->stack, 0);
    for (struct frame_walk walk = frame_walk_start(profile, stack); frame_walk_next(&walk);)
        g_array_append_vals(writer->stack, &(uint32_t){frame_of(writer, &walk)}, 1);
    g_string_append_c(writer->text, '[');
    for (guint i = writer->stack->len; i-- > 0;)
        g_string_append_printf(writer->text, "%u,", g_array_index(writer->stack, uint32_t, i));
    json_close(writer->text, ']');
}

/* Returns the thread's weight. Samples in a row with one stack become one. */
static double put_thread(struct writer *writer, struct timeline rows)
{
    const struct profile_thread *thread = profile_thread(writer->profile, rows.begin->thread);
    const struct profile_process *process = profile_process(writer->profile, thread->process);
    g_autoptr(GString) weights = g_string_new("[");
    double total = 0;
    double pending = 0;
    g_string_append(writer->text, "{\"samples\":[");
    for (const struct timeline_row *row = rows.begin; row < rows.end; row++) {
        pending += row->weight * (writer->in_seconds ? 1e9 : 1);
        if (row + 1 < rows.end && row[1].stack == row->stack)
            continue;
        put_stack(writer, row->stack);
        g_string_append_c(writer->text, ',');
        g_string_append_printf(weights, "%.15g,", pending);
        total += pending;
        pending = 0;
    }
    json_close(writer->text, ']');
    json_close(weights, ']');
    g_autofree char *name = g_strdup_printf("%s %u: %s %u", process->name, process->pid,
                                            *thread->name ? thread->name : "thread", thread->tid);
    g_string_append_printf(writer->text,
                           ",\"weights\":%s,\"type\":\"sampled\",\"unit\":\"%s\",\"startValue\":0,"
                           "\"endValue\":%.15g,\"name\":",
                           weights->str, writer->in_seconds ? "nanoseconds" : "none", total);
    json_append(writer->text, json_text(name));
    g_string_append(writer->text, "},");
    return total;
}

GBytes *speedscope_build(const Profile *profile, const struct selection *selection, GError **error)
{
    g_autoptr(GArray) rows = timeline_gather(profile, selection, error);
    if (!rows)
        return NULL;
    const struct source *source = profile_source(profile, selection->source);
    g_autofree uint32_t *frame_numbers = g_new0(uint32_t, profile->code.functions->len);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    struct writer writer = {profile,      source->in_seconds, g_string_new(NULL),
                            json_array(), frame_numbers,      stack};
    g_autofree char *name = g_strdup_printf(
        "%s (%s%s)", profile->recording.command ? profile->recording.command : "trace",
        profile->recording.simulated ? "simulated, " : "", source->name);
    json_append_open(writer.text, json_pack("{s:s, s:s, s:o}", "$schema", SCHEMA, "exporter",
                                            PACKAGE_STRING, "name", json_text(name)));
    g_string_append(writer.text, "\"profiles\":[");
    unsigned count = 0;
    unsigned heaviest = 0;
    double most = 0;
    for (guint thread = 0; thread < profile->tasks.threads->len; thread++) {
        struct timeline own = timeline_of_thread(rows, thread);
        if (own.begin == own.end)
            continue;
        double weight = put_thread(&writer, own);
        heaviest = weight > most ? count : heaviest;
        most = MAX(most, weight);
        count++;
    }
    json_close(writer.text, ']');
    g_string_append_printf(writer.text, ",\"activeProfileIndex\":%u,\"shared\":", heaviest);
    json_append(writer.text, json_pack("{s:o}", "frames", writer.frames));
    return g_string_free_to_bytes(g_string_append(writer.text, "}\n"));
}
