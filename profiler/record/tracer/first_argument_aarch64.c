#include "profiler/record/tracer/first_argument_aarch64.h"

#include "profiler/system/proc.h"

enum {
    REACH = 256, /* in instructions to either side: more than any wrapper of a call has */
    MOST_SETUP = 12,
    SP_OR_ZERO = 31,
};

/* An instruction that only sets a register. */
struct setting {
    enum {
        FROM_ELSEWHERE,
        FROM_REGISTER,
        FROM_STACK
    } origin;
    unsigned target, source; /* a register, or an offset from the SP */
    bool is_narrow, is_signed;
};

static bool decode(uint32_t word, struct setting *setting)
{
    unsigned target = word & 31;
    unsigned offset = word >> 10 & 0xFFF;
    if ((word & 0x7FE0FFE0) == 0x2A0003E0) /* mov */
        *setting = (struct setting){FROM_REGISTER, target, word >> 16 & 31, !(word >> 31)};
    else if ((word & 0xFFFFFC00) == 0x93407C00) /* sxtw */
        *setting = (struct setting){FROM_REGISTER, target, word >> 5 & 31, true, true};
    else if ((word & 0xFFC003E0) == 0xF94003E0) /* ldr x */
        *setting = (struct setting){FROM_STACK, target, offset * 8};
    else if ((word & 0xFFC003E0) == 0xB94003E0 || (word & 0xFFC003E0) == 0xB98003E0) /* ldr w, sw */
        *setting = (struct setting){FROM_STACK, target, offset * 4, true, word >> 23 & 1};
    else if ((word & 0x1F800000) == 0x12800000 ||
             (word & 0x7F800000) == 0x11000000) /* mov, add # */
        *setting = (struct setting){FROM_ELSEWHERE, target};
    else
        return false;
    return target != SP_OR_ZERO;
}

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
    return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

/* In instructions. 0 unless it is a branch. */
static int32_t branch_distance(uint32_t word)
{
    if ((word & 0x7C000000) == 0x14000000) /* b, bl */
        return signed_field(word, 0, 26);
    if ((word & 0xFF000000) == 0x54000000 || (word & 0x7E000000) == 0x34000000) /* b.cond, cbz */
        return signed_field(word, 5, 19);
    return (word & 0x7E000000) == 0x36000000 ? signed_field(word, 5, 14) : 0; /* tbz */
}

static bool can_be_skipped(const uint32_t *code, int32_t count, int32_t index)
{
    for (int32_t i = 0; i < count; i++) {
        int32_t distance = branch_distance(code[i]);
        if (distance && i + distance > index && i + distance <= REACH)
            return true;
    }
    return false;
}

static bool read_source(const struct stopped *stopped, struct setting setting, uint32_t overwritten,
                        uint64_t *value)
{
    if (setting.origin == FROM_REGISTER && !(overwritten >> setting.source & 1))
        *value = stopped->raw.regs[setting.source];
    else if (setting.origin != FROM_STACK ||
             proc_read_memory(stopped->tid, stopped->sp + setting.source, value, sizeof(*value)) !=
                 sizeof(*value))
        return false;
    if (setting.is_narrow)
        *value = setting.is_signed ? (uint64_t)(int32_t)*value : (uint32_t)*value;
    return true;
}

bool first_argument_find(const struct stopped *stopped, uint64_t *value)
{
    uint32_t code[2 * REACH]; /* the call is in the middle */
    uint64_t start = stopped_own_call_instruction(stopped) - sizeof(code) / 2;
    int32_t count = (int32_t)(proc_read_memory(stopped->tid, start, code, sizeof(code)) / 4);
    uint32_t overwritten = 1U | 1U << SP_OR_ZERO;
    struct setting setting;
    for (int32_t i = REACH - 1; count > REACH && i >= REACH - MOST_SETUP; i--) {
        if (!decode(code[i], &setting))
            return false;
        if (setting.target == 0)
            return !can_be_skipped(code, count, i) &&
                   read_source(stopped, setting, overwritten, value);
        overwritten |= 1U << setting.target;
    }
    return false;
}
