#include "profiler/record/runtimes/node/v8_positions.h"

enum {
    NUMBER_GOES_ON = 0x80,
    IS_OUTSIDE_JAVASCRIPT = 1,
    CHARACTER_BITS = 30,
    INLINING_BITS = 16,
    PREFIXES = 4, /* the first bytecodes widen the next one's operands, to 2 and 4 bytes by turns */
};

/* Seven bits a byte, the lowest first. */
static uint64_t take_number(struct v8_bytes *table)
{
    uint64_t number = 0;
    for (unsigned shift = 0; table->size > 0 && shift < 64; shift += 7) {
        uint8_t byte = *table->bytes++;
        table->size--;
        number |= (uint64_t)(byte & (NUMBER_GOES_ON - 1)) << shift;
        if (!(byte & NUMBER_GOES_ON))
            break;
    }
    return number;
}

/* Both numbers are stored plus 1. */
struct v8_position v8_position_unpack(uint64_t packed)
{
    uint32_t character = (packed >> 1) & ((1U << CHARACTER_BITS) - 1);
    uint32_t inlining = (packed >> (1 + CHARACTER_BITS)) & ((1U << INLINING_BITS) - 1);
    return (struct v8_position){packed & IS_OUTSIDE_JAVASCRIPT ? V8_NONE : character - 1,
                                inlining - 1};
}

/* An entry has two differences: of the offset, above some flags, and of the position, signed. */
struct v8_position v8_position_at(const struct v8_version *version, struct v8_bytes table,
                                  uint32_t offset)
{
    uint64_t from_entry = (uint32_t)(offset + 1);
    uint64_t packed = 0;
    for (uint64_t reached = 0; table.size > 0;) {
        reached += take_number(&table) >> version->position_flag_bits;
        if (reached > from_entry)
            break;
        uint64_t difference = take_number(&table);
        packed += difference & 1 ? ~(difference >> 1) : difference >> 1;
    }
    return v8_position_unpack(packed);
}

uint32_t v8_baseline_prologue(struct v8_bytes table)
{
    return (uint32_t)take_number(&table);
}

static size_t size_at(struct v8_bytes bytecode, const struct v8_sizes *sizes, size_t offset)
{
    uint8_t first = bytecode.bytes[offset];
    return first < PREFIXES && offset + 1 < bytecode.size
               ? 1 + (size_t)sizes->of[1 + first % 2][bytecode.bytes[offset + 1]]
               : sizes->of[0][first];
}

uint32_t v8_baseline_origin(struct v8_bytes table, struct v8_bytes bytecode,
                            const struct v8_sizes *sizes, uint32_t offset)
{
    uint64_t end = take_number(&table);
    size_t origin = V8_NONE;
    for (size_t next = 0; end <= offset && table.size > 0 && next < bytecode.size;) {
        origin = next;
        next += size_at(bytecode, sizes, next);
        end += take_number(&table);
    }
    return (uint32_t)origin;
}
