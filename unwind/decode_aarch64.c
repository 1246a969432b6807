/* arm64 instructions. Those that touch the stack have few forms, which their bits tell apart. */
#include <string.h>

#include "unwind/instruction.h"

enum {
    SP = 31, /* or, in some places, the register that is always zero */
    SIZE = 4,
};

static unsigned bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int64_t)bits(word, lowest, count) -
           ((int64_t)bits(word, lowest + count - 1, 1) << count);
}

static void go_to(struct instruction *out, enum flow flow, uint64_t address, int64_t instructions)
{
    out->flow = (uint8_t)flow;
    out->target = address + (uint64_t)(instructions * SIZE);
}

static void describe_flow(uint32_t word, uint64_t address, struct instruction *out)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        go_to(out, word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_bits(word, 0, 26));
    else if ((word & 0xff000000) == 0x54000000 ||
             (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        go_to(out, FLOW_BRANCH, address, signed_bits(word, 5, 19));
    else if ((word & 0x7e000000) == 0x36000000) /* tbz */
        go_to(out, FLOW_BRANCH, address, signed_bits(word, 5, 14));
    else if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa */
        out->flow = FLOW_RETURN;
    else if ((word & 0xfefff000) == 0xd63f0000) /* blr */
        out->flow = FLOW_CALL;
    else if (word == 0xd61f0220) /* br x17 */
        out->flow = FLOW_TAIL_CALL;
    else if ((word & 0xfebff000) == 0xd61f0000) /* br, and ret to another register */
        out->flow = FLOW_COMPUTED_JUMP;
    else if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) /* udf, brk */
        out->flow = FLOW_STOP;
}

/* Moves `count` whole registers, which may be none. In mode 1 the base moves after, in 3 before. */
static void describe_transfer(uint32_t word, unsigned count, unsigned mode, int64_t offset,
                              struct instruction *out)
{
    const unsigned registers[] = {bits(word, 0, 5), bits(word, 10, 5)};
    unsigned base = bits(word, 5, 5);
    for (unsigned i = 0; i < count; i++)
        instruction_add(out, bits(word, 22, 1) ? EFFECT_LOAD : EFFECT_STORE,
                        registers[i] == SP ? INSTRUCTION_NO_REGISTER : registers[i], base,
                        (mode == 1 ? 0 : offset) + 8 * (int64_t)i);
    if (mode & 1)
        instruction_add(out, EFFECT_SET, base, base, offset);
}

static void describe_effects(uint32_t word, struct instruction *out)
{
    unsigned target = bits(word, 0, 5);
    bool is_vector = bits(word, 26, 1);
    if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
        unsigned scale = is_vector ? 4U << bits(word, 30, 2) : 4U << bits(word, 31, 1);
        describe_transfer(word, !is_vector && scale == 8 ? 2 : 0, bits(word, 23, 2),
                          signed_bits(word, 15, 7) * scale, out);
    } else if ((word & 0x3b200000) == 0x38000000) { /* ldr, str with a signed offset */
        describe_transfer(word, word >> 23 == 0x1f0, bits(word, 10, 2), signed_bits(word, 12, 9),
                          out);
    } else if (word >> 23 == 0x1f2) { /* with an unsigned one */
        describe_transfer(word, 1, 0, 8 * (int64_t)bits(word, 10, 12), out);
    } else if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
        int64_t amount = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);
        instruction_add(out, EFFECT_SET, target, bits(word, 5, 5),
                        bits(word, 30, 1) ? -amount : amount);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0 && target != SP &&
               bits(word, 16, 5) != SP) { /* mov */
        instruction_add(out, EFFECT_SET, target, bits(word, 16, 5), 0);
    } else if (bits(word, 26, 3) == 4 || bits(word, 25, 3) == 5) { /* other arithmetic */
        bool can_write_sp = (word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000;
        out->spoiled = target != SP || can_write_sp ? 1U << target : 0;
    }
}

struct instruction instruction_decode(const uint8_t *bytes, uint64_t address, bool is_narrow)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof(word));
    struct instruction out = {.size = SIZE, .flow = FLOW_ON};
    describe_flow(word, address, &out);
    if (out.flow == FLOW_ON)
        describe_effects(word, &out);
    return out;
}

uint64_t instruction_guess_reference(const uint8_t *bytes, uint64_t address)
{
    bool is_call = address % SIZE == 0 && bytes[3] >> 2 == 0x25;
    return is_call ? instruction_decode(bytes, address, false).target : 0;
}
