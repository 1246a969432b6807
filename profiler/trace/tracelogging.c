#include "profiler/trace/tracelogging.h"

#include "profiler/trace/etl_header.h"
#include "profiler/trace/pack.h"

enum {
    ITEM_SCHEMA = 11,
    ITEM_PROVIDER = 12,
    ITEM_HEADER_BYTES = 8,
    MORE_FOLLOWS = 0x80,
};

size_t tracelogging_type_size(enum tl_type type)
{
    static const uint8_t sizes[TL_TYPE_MASK + 1] = {
        [TL_I8] = 1,       [TL_U8] = 1,          [TL_I16] = 2,    [TL_U16] = 2,
        [TL_I32] = 4,      [TL_U32] = 4,         [TL_I64] = 8,    [TL_U64] = 8,
        [TL_FLOAT] = 4,    [TL_DOUBLE] = 8,      [TL_BOOL32] = 4, [TL_GUID] = 16,
        [TL_FILETIME] = 8, [TL_SYSTEMTIME] = 16, [TL_HEX32] = 4,  [TL_HEX64] = 8,
    };
    return sizes[type & TL_TYPE_MASK];
}

static void skip_tags(struct cursor *schema)
{
    while (cursor_u8(schema) & MORE_FOLLOWS)
        continue;
}

bool tracelogging_open(const struct etl_record *record, struct tl_event *event)
{
    if (record->kind != ETL_RECORD_EVENT || !(record->event_flags & ETL_EVENT_HAS_ITEMS))
        return false;

    *event = (struct tl_event){.provider = "", .values = record->payload};
    struct cursor *in = &event->values;
    for (bool more = true; more && !in->overrun;) {
        cursor_take(in, 2); /* the item's length, which follows from its data's */
        uint16_t type = cursor_u16(in);
        more = cursor_u16(in) & 1;
        size_t size = cursor_u16(in);
        struct cursor data = cursor_slice(in, size);
        cursor_take(in, MIN(etl_align(size) - size, cursor_left(in)));

        cursor_take(&data, 2); /* both kinds restate their length */
        if (type == ITEM_PROVIDER) {
            event->provider = cursor_str(&data);
        } else if (type == ITEM_SCHEMA) {
            skip_tags(&data);
            event->name = cursor_str(&data);
            event->schema = data;
        }
    }
    return event->name && !in->overrun;
}

static bool skip_item(struct cursor *values, enum tl_type type)
{
    if (type == TL_STR) {
        cursor_str(values);
    } else if (type == TL_WSTR) {
        while (cursor_u16(values) != 0)
            continue;
    } else {
        return false;
    }
    return !values->overrun;
}

static bool take_items(struct cursor *values, struct tl_field *field)
{
    if (field->type == TL_STRUCT) /* a heading: its members follow as fields */
        return !field->is_array;
    if (field->type == TL_BYTES && !field->is_array)
        field->count = cursor_u16(values);

    size_t size =
        field->type == TL_BYTES && !field->is_array ? 1 : tracelogging_type_size(field->type);
    size_t total = size * field->count;
    if (size == 0) {
        struct cursor ahead = *values;
        for (size_t i = 0; i < field->count; i++)
            if (!skip_item(&ahead, field->type))
                return false;
        total = ahead.position - values->position;
    }
    field->items = cursor_slice(values, total);
    return !values->overrun;
}

bool tracelogging_next_field(struct tl_event *event, struct tl_field *field)
{
    struct cursor *schema = &event->schema;
    if (event->undecoded || cursor_left(schema) == 0)
        return false;

    *field = (struct tl_field){.name = cursor_str(schema), .count = 1};
    uint8_t type = cursor_u8(schema);
    if (type & MORE_FOLLOWS && cursor_u8(schema) & MORE_FOLLOWS)
        skip_tags(schema);

    field->type = type & TL_TYPE_MASK;
    field->is_array = type & (TL_ARRAY | TL_FIXED_ARRAY);
    if (field->is_array)
        field->count = cursor_u16(type & TL_ARRAY ? &event->values : schema);

    event->undecoded = schema->overrun || !take_items(&event->values, field);
    return !event->undecoded;
}

static size_t begin_item(GByteArray *out, uint16_t type, bool more)
{
    size_t start = out->len;
    pack_u16(out, 0);
    pack_u16(out, type);
    pack_u16(out, more);
    pack_zeros(out, 4); /* the data's length, outside and inside the data */
    return start;
}

static void end_item(GByteArray *out, size_t start)
{
    size_t size = out->len - start - ITEM_HEADER_BYTES;
    pack_zeros(out, etl_align(size) - size);
    pack_patch_u16(out, start, out->len - start);
    pack_patch_u16(out, start + ITEM_HEADER_BYTES - 2, size);
    pack_patch_u16(out, start + ITEM_HEADER_BYTES, size);
}

void tracelogging_begin(GByteArray *out, const uint8_t guid[16], const char *provider,
                        const char *name, const GByteArray *fields)
{
    etl_begin_event(out, guid);

    size_t item = begin_item(out, ITEM_PROVIDER, true);
    pack_str(out, provider);
    end_item(out, item);

    item = begin_item(out, ITEM_SCHEMA, false);
    pack_u8(out, 0); /* no tags */
    pack_str(out, name);
    pack_bytes(out, fields->data, fields->len);
    end_item(out, item);
}
