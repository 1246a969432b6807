#include "binary/disassembly.h"

#include <capstone.h>
#include <elf.h>

#include "base/globs.h"

enum {
    ARM64_BYTES = 4,
    VEX_2 = 0xc5,
    VEX_3 = 0xc4,
    EVEX = 0x62,
    LONGEST_X86 = 15,
};

static const char *const x86_courses[][8] = {
    [COURSE_CALL] = {"call*"},
    [COURSE_BRANCH] = {"j[!m]*", "loop*"},
    [COURSE_JUMP] = {"jmp*"},
    [COURSE_END] = {"ret*", "ud2", "hlt", "int3"},
};

static const char *const arm64_courses[][8] = {
    [COURSE_CALL] = {"bl", "blr*"},
    [COURSE_BRANCH] = {"b.*", "cbz", "cbnz", "tbz", "tbnz"},
    [COURSE_JUMP] = {"b", "br", "bra*"},
    [COURSE_END] = {"ret*", "brk", "udf"},
};

static const char *const slow_ones[] = {"*div*",  "*sqrt*", "pause", "syscall", "rdtsc*", "cpuid",
                                        "*fence", "svc",    "isb",   "d[ms]b",  NULL};

/*
 * Capstone does not know all vector instructions, and x86 cannot be read on behind one whose length
 * is unknown. Theirs follows from a few bits. 0 for any other.
 */
static size_t vector_length(const uint8_t *bytes, size_t size)
{
    uint8_t code[LONGEST_X86] = {0};
    memcpy(code, bytes, MIN(size, sizeof(code)));
    size_t prefix = code[0] == VEX_2 ? 2 : code[0] == VEX_3 ? 3 : code[0] == EVEX ? 4 : 0;
    unsigned map = code[0] == VEX_2 ? 1 : code[1] & 7;
    uint8_t opcode = code[prefix];
    if (!prefix || (map == 1 && opcode == 0x77)) /* vzeroupper has no operand */
        return 0;

    unsigned mode = code[prefix + 1] >> 6;
    bool has_index = mode != 3 && (code[prefix + 1] & 7) == 4;
    bool is_absolute = mode == 0 && (code[prefix + 1 + has_index] & 7) == 5;
    size_t displacement = mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0;
    bool has_immediate = map == 3 || (map == 1 && ((opcode & ~3) == 0x70 || opcode == 0xc2 ||
                                                   (opcode >= 0xc4 && opcode <= 0xc6)));
    return MIN(prefix + 2 + has_index + displacement + has_immediate, size);
}

static void describe_known(struct disassembled *known, const cs_insn *found, bool is_arm)
{
    const char *space = strrchr(found->mnemonic, ' '); /* behind a prefix such as `notrack` */
    const char *mnemonic = space ? space + 1 : found->mnemonic;
    g_snprintf(known->text, sizeof(known->text), "%-6s %s", found->mnemonic, found->op_str);
    g_strchomp(known->text);
    for (enum course course = COURSE_CALL; course <= COURSE_END; course++)
        if (globs_match(mnemonic, (is_arm ? arm64_courses : x86_courses)[course]))
            known->course = course;

    const char *last_operand = is_arm ? strrchr(found->op_str, '#') : found->op_str;
    if (known->course != COURSE_ON && known->course != COURSE_END && last_operand)
        known->target = g_ascii_strtoull(last_operand + is_arm, NULL, 0);
    bool has_address = strchr(found->op_str, is_arm ? '[' : '(');
    known->may_stall =
        globs_match(mnemonic, slow_ones) ||
        (has_address && !globs_match(mnemonic, (const char *[]){"lea*", "nop*", NULL}));
}

static void describe_unknown(struct disassembled *unknown, const uint8_t *bytes)
{
    int length = g_snprintf(unknown->text, sizeof(unknown->text), "(unknown to Capstone:");
    for (uint32_t i = 0; i < unknown->size; i++)
        length += g_snprintf(unknown->text + length, sizeof(" 00"), " %02x", bytes[i]);
    g_strlcat(unknown->text, ")", sizeof(unknown->text));
}

GArray *disassembly_of(uint32_t machine, uint64_t address, const uint8_t *bytes, size_t size)
{
    bool is_arm = machine == EM_AARCH64;
    cs_mode mode = is_arm ? CS_MODE_ARM : machine == EM_386 ? CS_MODE_32 : CS_MODE_64;
    csh handle;
    if ((!is_arm && machine != EM_X86_64 && machine != EM_386) ||
        cs_open(is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &handle) != CS_ERR_OK)
        return NULL;
    if (!is_arm)
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);

    GArray *all = g_array_new(false, false, sizeof(struct disassembled));
    cs_insn *found = cs_malloc(handle);
    for (size_t done = 0; done < size;) {
        struct disassembled next = {address + done};
        size_t length = machine == EM_X86_64 ? vector_length(bytes + done, size - done) : 0;
        bool is_known = cs_disasm_iter(handle, &(const uint8_t *){bytes + done},
                                       &(size_t){size - done}, &(uint64_t){next.address}, found) &&
                        (!length || found->size == length);
        next.size = (uint32_t)(is_known ? found->size
                               : length ? length
                                        : MIN(is_arm ? ARM64_BYTES : 1, size - done));
        if (is_known)
            describe_known(&next, found, is_arm);
        else
            describe_unknown(&next, bytes + done);
        g_array_append_val(all, next);
        done += next.size;
    }
    cs_free(found, 1);
    cs_close(&handle);
    return all;
}
