#include "profiler/output/export/pprof.h"

#include <math.h>

#include "base/pair_map.h"
#include "profiler/output/export/gzip.h"
#include "profiler/trace/pack.h"

/* The numbers of the fields in profile.proto. */
/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
       PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS,
       MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_START_LINE };
/* clang-format on */

struct encoder {
    const Profile *profile;
    GByteArray *out, *message, *inner;
    GHashTable *strings;       /* the index of each */
    struct pair_map functions; /* the id, by interned file and function */
    bool *used_locations;
    uint64_t *module_sizes; /* 0 if unused */
};

static void put_number(GByteArray *out, unsigned field, uint64_t number)
{
    pack_varint(out, field << 3);
    pack_varint(out, number);
}

static void put_bytes(GByteArray *out, unsigned field, const void *bytes, size_t size)
{
    pack_varint(out, field << 3 | 2);
    pack_varint(out, size);
    g_byte_array_append(out, bytes, (guint)size);
}

/* Empties `message`. */
static void put_message(GByteArray *out, unsigned field, GByteArray *message)
{
    put_bytes(out, field, message->data, message->len);
    g_byte_array_set_size(message, 0);
}

/* A new string goes into the table at once, since a message's fields may come in any order. */
static void put_text(struct encoder *encoder, GByteArray *out, unsigned field, const char *text)
{
    void *index;
    text = text ? text : "";
    if (!g_hash_table_lookup_extended(encoder->strings, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(encoder->strings));
        g_hash_table_insert(encoder->strings, g_strdup(text), index);
        put_bytes(encoder->out, PROFILE_STRING, text, strlen(text));
    }
    put_number(out, field, GPOINTER_TO_UINT(index));
}

static void put_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
    put_text(encoder, encoder->message, TYPE_NAME, name);
    put_text(encoder, encoder->message, TYPE_UNIT, unit);
    put_message(encoder->out, field, encoder->message);
}

static const char *type_name(const Profile *profile, uint32_t source)
{
    return source == TIMER_SOURCE ? "cpu" : profile_source(profile, source)->name;
}

static void put_label(struct encoder *encoder, const char *key, const char *text)
{
    if (!*text)
        return;
    put_text(encoder, encoder->inner, LABEL_KEY, key);
    put_text(encoder, encoder->inner, LABEL_TEXT, text);
    put_message(encoder->message, SAMPLE_LABEL, encoder->inner);
}

/* As text, since stores index only such labels. */
static void put_id_label(struct encoder *encoder, const char *key, uint32_t id)
{
    char text[16];
    g_snprintf(text, sizeof(text), "%u", id);
    put_label(encoder, key, text);
}

static void put_sample(struct encoder *encoder, const struct stack_total *total,
                       const double *values)
{
    const Profile *profile = encoder->profile;
    for (uint32_t stack = total->stack; stack; stack = profile_stack(profile, stack)->caller) {
        encoder->used_locations[profile_stack(profile, stack)->location] = true;
        pack_varint(encoder->inner, profile_stack(profile, stack)->location + 1);
    }
    put_message(encoder->message, SAMPLE_LOCATIONS, encoder->inner);
    pack_varint(encoder->inner, (uint64_t)values[0]);
    for (guint i = 0; i < profile->sampling.sources->len; i++)
        pack_varint(
            encoder->inner,
            (uint64_t)llround(values[i + 1] * (profile_source(profile, i)->in_seconds ? 1e9 : 1)));
    put_message(encoder->message, SAMPLE_VALUES, encoder->inner);
    put_label(encoder, "process", total->process_name);
    put_id_label(encoder, "pid", profile_process_of(profile, total->thread)->pid);
    put_label(encoder, "thread", profile_thread(profile, total->thread)->name);
    put_id_label(encoder, "tid", profile_thread(profile, total->thread)->tid);
    put_message(encoder->out, PROFILE_SAMPLE, encoder->message);
}

/* There, the file belongs to the function. */
static uint32_t function_id(struct encoder *encoder, const struct frame *frame)
{
    uint32_t *id = pair_map_slot(&encoder->functions, (uintptr_t)frame->file, frame->function);
    if (*id)
        return *id;
    *id = (uint32_t)encoder->functions.count;
    put_number(encoder->inner, FUNCTION_ID, *id);
    put_text(encoder, encoder->inner, FUNCTION_NAME,
             profile_function(encoder->profile, frame->function)->name);
    put_text(encoder, encoder->inner, FUNCTION_FILE, frame->file);
    put_number(encoder->inner, FUNCTION_START_LINE,
               profile_function(encoder->profile, frame->function)->start_line);
    put_message(encoder->out, PROFILE_FUNCTION, encoder->inner);
    return *id;
}

static void put_location(struct encoder *encoder, uint32_t index)
{
    const struct location *location = profile_location(encoder->profile, index);
    put_number(encoder->message, LOCATION_ID, index + 1);
    put_number(encoder->message, LOCATION_MAPPING, location->module + 1);
    put_number(encoder->message, LOCATION_ADDRESS, location->offset);
    encoder->module_sizes[location->module] =
        MAX(encoder->module_sizes[location->module], location->offset + 1);
    for (uint32_t level = 0; level < location->depth; level++) {
        const struct frame *frame = profile_frame(encoder->profile, location->first_frame + level);
        put_number(encoder->inner, LINE_FUNCTION, function_id(encoder, frame));
        put_number(encoder->inner, LINE_NUMBER, frame->line);
        put_message(encoder->message, LOCATION_LINE, encoder->inner);
    }
    put_message(encoder->out, PROFILE_LOCATION, encoder->message);
}

/* A module is mapped at 0, so that addresses are file offsets in every process. */
static void put_mapping(struct encoder *encoder, uint32_t index)
{
    const struct profile_module *module = profile_module(encoder->profile, index);
    put_number(encoder->message, MAPPING_ID, index + 1);
    put_number(encoder->message, MAPPING_LIMIT, encoder->module_sizes[index]);
    put_text(encoder, encoder->message, MAPPING_FILE, index ? module->path : module->name);
    put_text(encoder, encoder->message, MAPPING_BUILD_ID, module->build_id);
    put_number(encoder->message, MAPPING_HAS_FUNCTIONS, true);
    for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
        put_number(encoder->message, field,
                   g_str_equal(module->names_source, "dwarf") ||
                       g_str_equal(module->names_source, "gopclntab"));
    put_message(encoder->out, PROFILE_MAPPING, encoder->message);
    encoder->module_sizes[index] = 0;
}

/* The first counts as the main program. */
static void put_mappings(struct encoder *encoder)
{
    const Profile *profile = encoder->profile;
    const char *program =
        profile->tasks.processes->len > 1 ? profile_process(profile, 1)->executable : NULL;
    for (guint i = 0; i < profile->code.modules->len; i++)
        if (encoder->module_sizes[i] && g_strcmp0(profile_module(profile, i)->path, program) == 0)
            put_mapping(encoder, i);
    for (guint i = 1; i <= profile->code.modules->len; i++) {
        guint index =
            (i + 1) % profile->code.modules->len; /* the unknown one and the kernel come last */
        if (encoder->module_sizes[index])
            put_mapping(encoder, index);
    }
}

static void put_description(struct encoder *encoder, const Assessment *assessment,
                            const struct selection *selection)
{
    const Profile *profile = encoder->profile;
    put_type(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
    for (guint i = 0; i < profile->sampling.sources->len; i++)
        put_type(encoder, PROFILE_SAMPLE_TYPE, type_name(profile, i),
                 profile_source(profile, i)->in_seconds ? "nanoseconds" : "count");
    put_text(encoder, encoder->out, PROFILE_DEFAULT_TYPE, type_name(profile, selection->source));
    put_type(encoder, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    put_number(encoder->out, PROFILE_PERIOD, profile_source(profile, TIMER_SOURCE)->period);
    put_number(encoder->out, PROFILE_TIME,
               (profile->file.header.start_time - ETL_FILETIME_OF_UNIX_EPOCH) * 100 +
                   selection->range.from);
    put_number(encoder->out, PROFILE_DURATION,
               selection->range.until ? span_overlap(selection->range, 0, profile->extent.end)
                                      : profile->extent.duration);
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        if (finding->severity > VERDICT_GOOD || g_str_equal(finding->code, "simulated"))
            put_text(encoder, encoder->out, PROFILE_COMMENT, finding->message);
    }
}

GBytes *pprof_build(const Profile *profile, const Assessment *assessment, const StackTotals *totals,
                    const struct selection *selection)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(GByteArray) message = g_byte_array_new();
    g_autoptr(GByteArray) inner = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *used_locations = g_new0(bool, profile->code.locations->len);
    g_autofree uint64_t *module_sizes = g_new0(uint64_t, profile->code.modules->len);
    struct encoder encoder = {
        profile, out, message, inner, strings, .used_locations = used_locations, module_sizes};

    g_hash_table_insert(strings, g_strdup(""), NULL);
    put_bytes(out, PROFILE_STRING, "", 0);
    put_description(&encoder, assessment, selection);
    for (guint i = 0; i < totals->totals->len; i++)
        put_sample(&encoder, &g_array_index(totals->totals, struct stack_total, i),
                   &g_array_index(totals->values, double, i * totals->width));
    for (guint i = 0; i < profile->code.locations->len; i++)
        if (used_locations[i])
            put_location(&encoder, i);
    put_mappings(&encoder);
    pair_map_clear(&encoder.functions);
    return gzipped(out->data, out->len);
}
