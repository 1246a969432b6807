/* HotSpot's compressed numbers, of one to five bytes, in which it keeps scopes and lines. */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_layout.h"

struct jvm_numbers {
    const struct jvm *jvm;
    const uint8_t *next, *end;
    bool has_failed; /* by reading past the end */
};

static inline uint8_t jvm_numbers_byte(struct jvm_numbers *numbers)
{
    numbers->has_failed |= numbers->next == numbers->end;
    return numbers->has_failed ? 0 : *numbers->next++;
}

static inline uint32_t jvm_numbers_unsigned(struct jvm_numbers *numbers)
{
    const unsigned most_bytes = 5;
    const unsigned bits_per_byte = 6;
    const unsigned first_continuing = 192;
    uint32_t excess = numbers->jvm->version >= JVM_NUMBERS_WITHOUT_ZEROS;
    uint32_t sum = 0;
    for (unsigned i = 0; i < most_bytes; i++) {
        uint32_t byte = jvm_numbers_byte(numbers);
        sum += (byte - excess) << (i * bits_per_byte);
        if (byte < first_continuing)
            break;
    }
    return sum;
}

/* In two's complement. The stream has the sign in the lowest bit. */
static inline uint32_t jvm_numbers_signed(struct jvm_numbers *numbers)
{
    uint32_t folded = jvm_numbers_unsigned(numbers);
    return folded & 1 ? ~(folded >> 1) : folded >> 1;
}
