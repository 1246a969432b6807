/* x86 instructions, of 64 or 32 bits, through Capstone. */
#include <capstone.h>
#include <glib.h>
#include <string.h>

#include "unwind/arch.h"
#include "unwind/instruction.h"

/* By DWARF number. Programs of 32 bits use the same numbers here. */
static const x86_reg wide[] = {X86_REG_RAX, X86_REG_RDX, X86_REG_RCX, X86_REG_RBX,
                               X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_RSP,
                               X86_REG_R8,  X86_REG_R9,  X86_REG_R10, X86_REG_R11,
                               X86_REG_R12, X86_REG_R13, X86_REG_R14, X86_REG_R15};
static const x86_reg narrow[] = {X86_REG_EAX,  X86_REG_EDX,  X86_REG_ECX,  X86_REG_EBX,
                                 X86_REG_ESI,  X86_REG_EDI,  X86_REG_EBP,  X86_REG_ESP,
                                 X86_REG_R8D,  X86_REG_R9D,  X86_REG_R10D, X86_REG_R11D,
                                 X86_REG_R12D, X86_REG_R13D, X86_REG_R14D, X86_REG_R15D};

struct decoder {
    csh handle;
    cs_insn *scratch;
    const x86_reg *words; /* the registers of a whole word */
    int64_t word_bytes;
};

static const struct decoder *decoder_for(bool is_narrow)
{
    static struct decoder decoders[] = {{.words = wide, .word_bytes = 8},
                                        {.words = narrow, .word_bytes = 4}};
    struct decoder *decoder = &decoders[is_narrow];
    if (!decoder->scratch &&
        cs_open(CS_ARCH_X86, is_narrow ? CS_MODE_32 : CS_MODE_64, &decoder->handle) == CS_ERR_OK) {
        cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
        decoder->scratch = cs_malloc(decoder->handle);
    }
    return decoder;
}

static unsigned number_in(const x86_reg *registers, unsigned name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(wide); i++)
        if (registers[i] == name)
            return i;
    return INSTRUCTION_NO_REGISTER;
}

static unsigned register_of(const struct decoder *decoder, const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG ? number_in(decoder->words, operand->reg)
                                       : INSTRUCTION_NO_REGISTER;
}

/* Of an operand that is a register plus a constant. */
static unsigned base_of(const struct decoder *decoder, const cs_x86_op *operand)
{
    return operand->type == X86_OP_MEM && !operand->mem.index && !operand->mem.segment
               ? number_in(decoder->words, operand->mem.base)
               : INSTRUCTION_NO_REGISTER;
}

static void add_pop(const struct decoder *decoder, unsigned reg, int64_t more,
                    struct instruction *out)
{
    instruction_add(out, EFFECT_LOAD, reg, ARCH_SP, 0);
    if (reg != ARCH_SP)
        instruction_add(out, EFFECT_SET, ARCH_SP, ARCH_SP, decoder->word_bytes + more);
}

static void add_push(const struct decoder *decoder, unsigned reg, struct instruction *out)
{
    instruction_add(out, EFFECT_STORE, reg, ARCH_SP, -decoder->word_bytes);
    instruction_add(out, EFFECT_SET, ARCH_SP, ARCH_SP, -decoder->word_bytes);
}

static void describe_move(const struct decoder *decoder, const cs_x86_op *to, const cs_x86_op *from,
                          struct instruction *out)
{
    unsigned target = register_of(decoder, to);
    unsigned source = register_of(decoder, from);
    if (target != INSTRUCTION_NO_REGISTER && source != INSTRUCTION_NO_REGISTER)
        instruction_add(out, EFFECT_SET, target, source, 0);
    else if (target != INSTRUCTION_NO_REGISTER && base_of(decoder, from) != INSTRUCTION_NO_REGISTER)
        instruction_add(out, EFFECT_LOAD, target, base_of(decoder, from), from->mem.disp);
    else if (source != INSTRUCTION_NO_REGISTER && base_of(decoder, to) != INSTRUCTION_NO_REGISTER)
        instruction_add(out, EFFECT_STORE, source, base_of(decoder, to), to->mem.disp);
}

static void describe_effects(const struct decoder *decoder, const cs_insn *decoded,
                             struct instruction *out)
{
    const cs_x86_op *operands = decoded->detail->x86.operands;
    unsigned first =
        decoded->detail->x86.op_count ? register_of(decoder, operands) : INSTRUCTION_NO_REGISTER;
    switch (decoded->id) {
    case X86_INS_PUSH:
    case X86_INS_PUSHFD:
    case X86_INS_PUSHFQ:
        add_push(decoder, first, out);
        break;
    case X86_INS_POP:
    case X86_INS_POPFD:
    case X86_INS_POPFQ:
        add_pop(decoder, first, 0, out);
        break;
    case X86_INS_LEAVE:
        instruction_add(out, EFFECT_SET, ARCH_SP, ARCH_FP, 0);
        add_pop(decoder, ARCH_FP, 0, out);
        break;
    case X86_INS_MOV:
        describe_move(decoder, operands, operands + 1, out);
        break;
    case X86_INS_LEA:
        if (first != INSTRUCTION_NO_REGISTER &&
            base_of(decoder, operands + 1) != INSTRUCTION_NO_REGISTER)
            instruction_add(out, EFFECT_SET, first, base_of(decoder, operands + 1),
                            operands[1].mem.disp);
        break;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (first != INSTRUCTION_NO_REGISTER && operands[1].type == X86_OP_IMM)
            instruction_add(out, EFFECT_SET, first, first,
                            (int64_t)(int32_t)operands[1].imm *
                                (decoded->id == X86_INS_SUB ? -1 : 1));
        break;
    default:
        break;
    }
}

static void describe_flow(const struct decoder *decoder, const cs_insn *decoded,
                          struct instruction *out)
{
    const cs_x86_op *operand = decoded->detail->x86.operands;
    bool is_direct = decoded->detail->x86.op_count && operand->type == X86_OP_IMM;
    uint64_t target = is_direct ? (uint64_t)operand->imm : 0;
    if (decoded->id == X86_INS_RET) {
        out->flow = FLOW_RETURN;
        add_pop(decoder, ARCH_RETURN_ADDRESS, (int64_t)target, out);
    } else if (decoded->id == X86_INS_CALL && target == decoded->address + decoded->size) {
        add_push(decoder, INSTRUCTION_NO_REGISTER, out); /* only to learn its own address */
    } else if (decoded->id == X86_INS_CALL) {
        *out = (struct instruction){target, 0, out->size, FLOW_CALL};
    } else if (decoded->id == X86_INS_JMP) {
        bool is_fixed = operand->type == X86_OP_MEM && !operand->mem.index &&
                        (operand->mem.base == X86_REG_RIP || !operand->mem.base);
        *out = (struct instruction){target, 0, out->size,
                                    is_direct  ? FLOW_JUMP
                                    : is_fixed ? FLOW_TAIL_CALL
                                               : FLOW_COMPUTED_JUMP};
    } else if (is_direct && cs_insn_group(decoder->handle, decoded, CS_GRP_BRANCH_RELATIVE)) {
        *out = (struct instruction){target, 0, out->size, FLOW_BRANCH};
    } else if (decoded->id == X86_INS_HLT || decoded->id == X86_INS_UD2 ||
               decoded->id == X86_INS_INT3) {
        out->flow = FLOW_STOP;
    }
}

static uint32_t written_registers(const struct decoder *decoder, const cs_insn *decoded)
{
    cs_regs read;
    cs_regs written;
    uint8_t count = 0;
    uint32_t all = 0;
    cs_regs_access(decoder->handle, decoded, read, &(uint8_t){0}, written, &count);
    for (size_t i = 0; i < count; i++) {
        unsigned number = MIN(number_in(wide, written[i]), number_in(narrow, written[i]));
        all |= number == INSTRUCTION_NO_REGISTER ? 0 : 1U << number;
    }
    return all;
}

static size_t operand_bytes(const uint8_t *operand)
{
    return (size_t)arch_operand_bytes(operand[0], operand[1]);
}

/*
 * Capstone lacks the newest vector instructions and those of shadow stacks. None of them moves SP,
 * so their size is all that matters. 0 for anything else.
 */
static size_t size_of_newer(const uint8_t *bytes)
{
    if (*bytes == 0xf3) {
        size_t escape = (bytes[1] & 0xf0) == 0x40 ? 2 : 1;
        return bytes[escape] == 0x0f && (bytes[escape + 1] == 0x1e || bytes[escape + 1] == 0xae)
                   ? escape + 2 + operand_bytes(bytes + escape + 2)
                   : 0;
    }
    size_t prefix = *bytes == 0x62 ? 4 : *bytes == 0xc4 ? 3 : *bytes == 0xc5 ? 2 : 0;
    unsigned map = prefix == 2 ? 1 : bytes[1] & 7;
    uint8_t opcode = bytes[prefix];
    bool has_immediate =
        map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || (opcode >= 0xc2 && opcode <= 0xc6)));
    return prefix ? prefix + 1 + operand_bytes(bytes + prefix + 1) + has_immediate : 0;
}

struct instruction instruction_decode(const uint8_t *bytes, uint64_t address, bool is_narrow)
{
    const struct decoder *decoder = decoder_for(is_narrow);
    /* Capstone 4 also gets the size of some AVX-512 instructions wrong. */
    bool is_avx_512 = *bytes == 0x62 && (!is_narrow || bytes[1] >= 0xc0);
    if (is_avx_512 || !decoder->scratch ||
        !cs_disasm_iter(decoder->handle, &(const uint8_t *){bytes},
                        &(size_t){INSTRUCTION_MOST_BYTES}, &address, decoder->scratch)) {
        size_t size = size_of_newer(bytes);
        return (struct instruction){.size = (uint8_t)MAX(size, 1),
                                    .flow = size ? FLOW_ON : FLOW_STOP};
    }
    struct instruction out = {.size = (uint8_t)decoder->scratch->size, .flow = FLOW_ON};
    describe_flow(decoder, decoder->scratch, &out);
    describe_effects(decoder, decoder->scratch, &out);
    if (out.flow == FLOW_ON && out.effect_count == 0)
        out.spoiled = written_registers(decoder, decoder->scratch);
    return out;
}

uint64_t instruction_guess_reference(const uint8_t *bytes, uint64_t address)
{
    bool is_lea = (bytes[0] & 0xfb) == 0x48 && bytes[1] == 0x8d && (bytes[2] & 0xc7) == 0x05;
    if (!is_lea && bytes[0] != 0xe8)
        return 0;
    size_t size = is_lea ? 7 : 5;
    int32_t distance;
    memcpy(&distance, bytes + size - sizeof(distance), sizeof(distance));
    return distance ? address + size + (uint64_t)(int64_t)distance : 0;
}
