#include "profiler/output/export/record_fields.h"

#include <inttypes.h>

#include "profiler/output/export/json.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/log_header.h"
#include "profiler/trace/tracelogging.h"

/* The largest integer that every JSON reader keeps exact. */
#define JSON_SAFE_INTEGER ((UINT64_C(1) << 53) - 1)

static json_t *json_hex(uint64_t value)
{
    return json_sprintf("0x%" PRIx64, value);
}

static char *guid_text(const uint8_t *guid)
{
    struct cursor in = cursor_over(guid, 16);
    uint32_t first = cursor_u32(&in);
    uint16_t second = cursor_u16(&in);
    uint16_t third = cursor_u16(&in);
    uint64_t rest = GUINT64_SWAP_LE_BE(cursor_u64(&in));
    return g_strdup_printf("%08x-%04x-%04x-%04" PRIx64 "-%012" PRIx64, first, second, third,
                           rest >> 48, rest & ((UINT64_C(1) << 48) - 1));
}

char *record_fields_type_name(const struct etl_record *record)
{
    struct tl_event event;
    if (record->kind == ETL_RECORD_KERNEL)
        return etl_hook_name(record->hook) ? g_strdup(etl_hook_name(record->hook))
                                           : g_strdup_printf("0x%04X", record->hook);
    if (record->kind == ETL_RECORD_OTHER)
        return g_strdup("other");
    if (tracelogging_open(record, &event)) {
        g_autofree char *name = g_strconcat(event.provider, "/", event.name, NULL);
        return g_utf8_make_valid(name, -1);
    }
    g_autofree char *guid = guid_text(record->guid);
    return g_strdup_printf("%s/%u", guid, record->opcode);
}

static json_t *json_real_or_null(double value)
{
    json_t *real = json_real(value); /* JSON has no infinity or NaN */
    return real ? real : json_null();
}

static json_t *number_item(struct cursor *items, enum tl_type type)
{
    size_t size = tracelogging_type_size(type);
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {cursor_uint(items, size)};
    unsigned unused_bits = 64 - 8 * (unsigned)size;

    if (type == TL_I8 || type == TL_I16 || type == TL_I32 || type == TL_I64)
        return json_integer((int64_t)(value.bits << unused_bits) >> unused_bits);
    if (type == TL_FLOAT || type == TL_DOUBLE)
        return json_real_or_null(type == TL_FLOAT ? value.narrow : value.wide);
    if (type == TL_HEX32 || type == TL_HEX64 || value.bits > JSON_SAFE_INTEGER)
        return json_hex(value.bits);
    return json_integer((json_int_t)value.bits);
}

static json_t *next_item(struct cursor *items, enum tl_type type)
{
    g_autofree char *text = NULL;
    if (type == TL_STR)
        return json_text(cursor_str(items));
    if (type == TL_WSTR)
        text = cursor_wstr(items);
    else if (type == TL_GUID)
        text = guid_text(cursor_take(items, 16));
    else if (type == TL_SYSTEMTIME)
        text = g_base64_encode(cursor_take(items, 16), 16);
    return text ? json_text(text) : number_item(items, type);
}

/* Zero-terminated strings, as ours are, or else Base64. */
static json_t *bytes_value(struct cursor bytes)
{
    if (bytes.size == 0 || bytes.data[bytes.size - 1] != 0) {
        g_autofree char *encoded = g_base64_encode(bytes.data, bytes.size);
        return json_string(encoded);
    }
    json_t *strings = json_array();
    while (cursor_left(&bytes) > 0)
        json_array_append_new(strings, json_text(cursor_str(&bytes)));
    return strings;
}

static json_t *field_value(struct tl_field *field)
{
    if (field->type == TL_BYTES)
        return bytes_value(field->items);
    if (!field->is_array)
        return next_item(&field->items, field->type);
    json_t *items = json_array();
    for (size_t i = 0; i < field->count; i++)
        json_array_append_new(items, next_item(&field->items, field->type));
    return items;
}

static json_t *event_fields(struct tl_event *event)
{
    json_t *fields = json_object();
    for (struct tl_field field; tracelogging_next_field(event, &field);) {
        g_autofree char *name = g_utf8_make_valid(field.name, -1);
        if (field.type != TL_STRUCT)
            json_object_set_new(fields, name, field_value(&field));
    }
    if (event->undecoded)
        json_object_set_new(fields, "undecoded", json_true());
    return fields;
}

static json_t *stack_fields(const struct etl_record *record)
{
    struct etl_stack stack;
    if (!etl_parse_stack(record, &stack))
        return NULL;
    g_autofree uint64_t *addresses = g_new(uint64_t, stack.depth);
    etl_stack_frames(&stack, addresses);
    json_t *frames = json_array();
    for (size_t i = 0; i < stack.depth; i++)
        json_array_append_new(frames, json_hex(addresses[i]));

    if (record->hook == ETL_HOOK_KEY_DELETE || record->hook == ETL_HOOK_KEY_RUNDOWN)
        return json_pack("{s:o, s:o}", "key", json_hex(stack.key), "frames", frames);
    return json_pack("{s:I, s:I, s:I, s:o*, s:o}", "owner_ticks", (json_int_t)stack.owner_ticks,
                     "pid", (json_int_t)stack.pid, "tid", (json_int_t)stack.tid, "key",
                     stack.key ? json_hex(stack.key) : NULL, "frames", frames);
}

static json_t *task_fields(const struct etl_record *record, const char *type, GStringChunk *text)
{
    struct etl_process process;
    struct etl_thread thread;
    struct etl_image image;

    if (g_str_has_prefix(type, "Process/") && etl_parse_process(record, text, &process))
        return json_pack("{s:I, s:I, s:o, s:s, s:o}", "pid", (json_int_t)process.pid, "parent_pid",
                         (json_int_t)process.parent_pid, "exit_status",
                         process.exit_status == ETL_NO_EXIT_STATUS
                             ? json_null()
                             : json_integer(process.exit_status),
                         "name", process.name, "command_line",
                         json_text(*process.command_line ? process.command_line : NULL));
    if (g_str_has_prefix(type, "Thread/") && etl_parse_thread(record, text, &thread))
        return json_pack("{s:I, s:I, s:s}", "pid", (json_int_t)thread.pid, "tid",
                         (json_int_t)thread.tid, "name", thread.name);
    if (g_str_has_prefix(type, "Image/") && etl_parse_image(record, text, &image))
        return json_pack("{s:I, s:o, s:o, s:s}", "pid", (json_int_t)image.pid, "base",
                         json_hex(image.base), "size", json_hex(image.size), "path", image.path);
    return NULL;
}

static json_t *wait_fields(const struct etl_record *record, GStringChunk *text)
{
    struct etl_switch change;
    struct etl_ready ready;
    struct etl_fault fault;
    struct etl_file file;
    if (record->hook == ETL_HOOK_SWITCH && etl_parse_switch(record, &change))
        return json_pack("{s:I, s:I, s:i, s:i}", "new_tid", (json_int_t)change.new_tid, "old_tid",
                         (json_int_t)change.old_tid, "old_state", change.old_state,
                         "old_wait_reason", change.old_wait_reason);
    if (record->hook == ETL_HOOK_READY && etl_parse_ready(record, &ready))
        return json_pack("{s:I, s:b}", "tid", (json_int_t)ready.tid, "in_interrupt",
                         ready.in_interrupt);
    if (record->hook == ETL_HOOK_HARD_FAULT && etl_parse_fault(record, &fault))
        return json_pack("{s:I, s:o, s:o, s:o, s:I}", "tid", (json_int_t)fault.tid, "address",
                         json_hex(fault.address), "file_key", json_hex(fault.file_key),
                         "file_offset", json_hex(fault.file_offset), "bytes",
                         (json_int_t)fault.bytes);
    if (etl_is_file_name(record->hook) && etl_parse_file(record, text, &file))
        return json_pack("{s:o, s:s}", "file_key", json_hex(file.key), "path", file.path);
    return NULL;
}

static json_t *kernel_fields(const struct etl_record *record, const char *type)
{
    struct etl_sample sample;
    struct etl_collection collection;
    struct log_header header;

    if (g_str_has_prefix(type, "Stack"))
        return stack_fields(record);
    if ((record->hook == ETL_HOOK_TIMER_SAMPLE || record->hook == ETL_HOOK_COUNTER_SAMPLE) &&
        etl_parse_sample(record, &sample))
        return json_pack("{s:I, s:o, s:i}", "tid", (json_int_t)sample.tid, "address",
                         json_hex(sample.address), "source", sample.source);
    if (log_header_parse(record, &header))
        return json_pack("{s:I, s:I, s:I, s:o, s:I, s:I}", "os_build", (json_int_t)header.os_build,
                         "cpus", (json_int_t)header.cpu_count, "buffer_size",
                         (json_int_t)header.buffer_size, "mode", json_hex(header.mode),
                         "buffers_written", (json_int_t)header.buffers_written, "events_lost",
                         (json_int_t)header.events_lost);

    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    if (g_str_has_prefix(type, "Collection") && etl_parse_collection(record, text, &collection))
        return json_pack("{s:I, s:I, s:s}", "source", (json_int_t)collection.source, "interval",
                         (json_int_t)collection.interval, "name", collection.name);
    json_t *fields = wait_fields(record, text);
    return fields ? fields : task_fields(record, type, text);
}

json_t *record_fields(const struct etl_record *record)
{
    struct tl_event event;
    json_t *fields = NULL;
    if (tracelogging_open(record, &event))
        fields = event_fields(&event);
    else if (record->kind == ETL_RECORD_KERNEL && etl_hook_name(record->hook))
        fields = kernel_fields(record, etl_hook_name(record->hook));
    return fields ? fields : json_pack("{s:I}", "bytes", (json_int_t)record->payload.size);
}
