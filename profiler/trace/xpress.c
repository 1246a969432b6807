#include "profiler/trace/xpress.h"

#include "profiler/trace/cursor.h"

enum {
    WINDOW = 8192,
    SHORT_MATCH = 32,
    MIN_MATCH = 3,
    HASH_BITS = 13,
    RECORD_MATCH = 12, /* a match this long is likely a whole field or more of an earlier record */
    /* A length spills from 3 bits to a nibble, to a byte, and then is restated in 16 bits. */
    TOKEN_FULL = 7,
    NIBBLE_FULL = 15,
    BYTE_FULL = 255,
};

struct encoder {
    uint8_t *next;
    uint8_t *flag_word;
    uint8_t *half_used; /* a byte whose high nibble is free for the next length */
    uint64_t flags;
    unsigned flag_count;
};

static void put(struct encoder *encoder, size_t value, size_t size)
{
    memcpy(encoder->next, &value, size);
    encoder->next += size;
}

static void put_flag(struct encoder *encoder, bool is_match)
{
    encoder->flags = encoder->flags << 1 | is_match;
    if (++encoder->flag_count < 32)
        return;
    memcpy(encoder->flag_word, &encoder->flags, 4);
    encoder->flag_word = encoder->next;
    encoder->next += 4;
    encoder->flag_count = 0;
}

static void put_long_length(struct encoder *encoder, size_t length)
{
    size_t rest = length - TOKEN_FULL;
    uint8_t nibble = rest < NIBBLE_FULL ? (uint8_t)rest : NIBBLE_FULL;
    if (encoder->half_used) {
        *encoder->half_used |= (uint8_t)(nibble << 4);
        encoder->half_used = NULL;
    } else {
        encoder->half_used = encoder->next;
        put(encoder, nibble, 1);
    }
    if (rest < NIBBLE_FULL)
        return;

    rest -= NIBBLE_FULL;
    put(encoder, rest < BYTE_FULL ? rest : BYTE_FULL, 1);
    if (rest >= BYTE_FULL)
        put(encoder, length, 2);
}

static void put_match(struct encoder *encoder, size_t distance, size_t length)
{
    length -= MIN_MATCH;
    put(encoder, (distance - 1) << 3 | (length < TOKEN_FULL ? length : TOKEN_FULL), 2);
    if (length >= TOKEN_FULL)
        put_long_length(encoder, length);
    put_flag(encoder, true);
}

static size_t common_length(const uint8_t *earlier, const uint8_t *here, size_t limit)
{
    size_t length = 0;
    for (; length + 8 <= limit; length += 8) {
        uint64_t a;
        uint64_t b;
        memcpy(&a, earlier + length, 8);
        memcpy(&b, here + length, 8);
        if (a != b)
            return length + (size_t)__builtin_ctzll(a ^ b) / 8;
    }
    while (length < limit && earlier[length] == here[length])
        length++;
    return length;
}

static size_t hash_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, 4);
    return (word * 2654435761U) >> (32 - HASH_BITS);
}

struct match {
    size_t distance, length;
};

static inline struct match match_at(const uint8_t *here, size_t distance, size_t limit)
{
    bool in_window = distance > 0 && distance <= WINDOW;
    return (struct match){distance, in_window ? common_length(here - distance, here, limit) : 0};
}

size_t xpress_compress(const uint8_t *in, size_t size, uint8_t *out)
{
    assert(size <= XPRESS_MAX_INPUT);
    struct encoder encoder = {.flag_word = out, .next = out + 4};
    uint16_t last_seen[1 << HASH_BITS] = {0};
    size_t record_distance = 0;

    for (size_t at = 0; at < size;) {
        /* Behind a field that differs, such as a time, the earlier record mostly matches again. */
        struct match best = match_at(in + at, record_distance, size - at);
        if (at + 4 <= size) {
            uint16_t *slot = &last_seen[hash_at(in + at)];
            struct match seen = match_at(in + at, at - *slot, size - at);
            *slot = (uint16_t)at;
            best = seen.length > best.length ? seen : best;
        }
        if (best.length >= RECORD_MATCH)
            record_distance = best.distance;
        if (best.length >= MIN_MATCH) {
            put_match(&encoder, best.distance, best.length);
            at += best.length;
        } else {
            put(&encoder, in[at++], 1);
            put_flag(&encoder, false);
        }
    }

    /* The stream ends with a match flag that has no match behind it. */
    unsigned unused = 32 - encoder.flag_count;
    uint64_t flags = encoder.flags << unused | ((UINT64_C(1) << unused) - 1);
    memcpy(encoder.flag_word, &flags, 4);
    return (size_t)(encoder.next - out);
}

/* `spare` is the unread high nibble of an earlier length byte, or -1. */
static size_t read_long_length(struct cursor *in, int *spare)
{
    size_t nibble = (size_t)*spare;
    if (*spare < 0) {
        uint8_t both = cursor_u8(in);
        nibble = both & 15;
        *spare = both >> 4;
    } else {
        *spare = -1;
    }
    if (nibble < NIBBLE_FULL)
        return TOKEN_FULL + nibble;

    size_t byte = cursor_u8(in);
    if (byte < BYTE_FULL)
        return TOKEN_FULL + NIBBLE_FULL + byte;

    size_t whole = cursor_u16(in);
    return whole ? whole : cursor_u32(in);
}

static void copy_match(uint8_t *to, size_t distance, size_t length)
{
    /* An overlapping match repeats its source, so each pass can copy twice as much. */
    const uint8_t *from = to - distance;
    while (length > distance) {
        memcpy(to, from, distance);
        to += distance;
        length -= distance;
        distance *= 2;
    }
    memcpy(to, from, length);
}

bool xpress_expand(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size)
{
    struct cursor stream = cursor_over(in, in_size);
    uint32_t flags = 0;
    unsigned flags_left = 0;
    int spare_nibble = -1;

    for (size_t done = 0; done < out_size && !stream.overrun;) {
        if (flags_left == 0) {
            flags = cursor_u32(&stream);
            flags_left = 32;
        }
        if (!(flags >> --flags_left & 1)) {
            out[done++] = cursor_u8(&stream);
            continue;
        }
        uint16_t token = cursor_u16(&stream);
        size_t distance = (size_t)(token >> 3) + 1;
        size_t length = token & TOKEN_FULL;
        if (length == TOKEN_FULL)
            length = read_long_length(&stream, &spare_nibble);
        length += MIN_MATCH;
        if (distance > done || length > out_size - done)
            return false;
        /* Most matches are short, and a copy of fixed size needs no call. */
        if (length <= SHORT_MATCH && distance >= SHORT_MATCH && out_size - done >= SHORT_MATCH)
            memcpy(out + done, out + done - distance, SHORT_MATCH);
        else
            copy_match(out + done, distance, length);
        done += length;
    }
    return !stream.overrun;
}
