#include "unwind/known_code.h"

#include "binary/sections.h"
#include "unwind/formula.h"

enum {
    ENTRY_BYTES = 128
};

bool known_code_is_sigreturn(const Code *code, uint64_t address, size_t behind)
{
    uint8_t bytes[2 * sizeof(arch_sigreturn_code) + 1];
    size_t back = sizeof(arch_sigreturn_code) - 1 + behind;
    size_t size = back + 1 + sizeof(arch_sigreturn_code);
    return code_word_bytes(code) == sizeof(uint64_t) &&
           code_read(code, address, address - back, bytes, size) &&
           memmem(bytes, size, arch_sigreturn_code, sizeof(arch_sigreturn_code));
}

bool known_code_narrow_sigreturn(const Code *code, uint64_t return_address, struct rule *rule)
{
    /* A sigcontext from its 16th byte on: edi, esi, ebp, esp, ebx, edx, ecx, eax, two more, eip. */
    static const uint8_t order[] = {5, 4, 6, 7, 3, 1, 2, 0, TERM_UNKNOWN, TERM_UNKNOWN, 16};
    uint8_t bytes[6];
    if (code_word_bytes(code) != sizeof(uint32_t) ||
        !code_read(code, return_address, return_address, bytes, sizeof(bytes)))
        return false;
    /* pop %eax; mov $119, %eax, before a number. Or mov $173, %eax, before a siginfo and more. */
    int64_t context = memcmp(bytes, "\x58\xb8\x77\0\0\0", 6) == 0 ? 4
                      : memcmp(bytes, "\xb8\xad\0\0\0", 5) == 0   ? 160
                                                                  : 0;
    if (!context)
        return false;
    struct term terms[ARCH_REGISTER_COUNT];
    formula_start(terms);
    for (int64_t i = 0; i < (int64_t)sizeof(order); i++)
        if (order[i] != TERM_UNKNOWN)
            terms[order[i]] = term_load(term_plus(term_of(ARCH_SP), context + 16 + 4 * i));
    *rule = (struct rule){RULE_FORMULA, .interrupts = true, .row = formula_new(terms)};
    return true;
}

/* A program's entry code ends with its first call. A loader's goes on to call initialisers. */
static bool is_entry_code(Elf *elf, Code *code, bool is_loader, uint64_t address)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || !header.e_entry || address - header.e_entry >= ENTRY_BYTES)
        return false;
    for (uint64_t at = header.e_entry; !is_loader;) {
        struct instruction instruction = code_instruction(code, at);
        at += instruction.size;
        if (at > address)
            break;
        if (instruction.flow != FLOW_ON)
            return false;
    }
    return true;
}

static bool is_in(Elf *elf, const char *section, uint64_t address, uint64_t *offset)
{
    GElf_Shdr header;
    return sections_find(elf, section, &header) &&
           (*offset = address - header.sh_addr) < header.sh_size;
}

struct rule known_code_rule(Elf *elf, Code *code, bool is_loader, uint64_t address)
{
    uint64_t offset;
    uint8_t bytes[12];
    if (is_entry_code(elf, code, is_loader, address))
        return (struct rule){RULE_ROOT};
    if (code_word_bytes(code) != sizeof(uint64_t) ||
        !code_read(code, address, address - 8, bytes, sizeof(bytes)))
        return (struct rule){RULE_NONE};
    if (known_code_is_sigreturn(code, address, 1))
        return (struct rule){RULE_SIGNAL};
    if (is_in(elf, ".plt", address, &offset))
        return rule_without_frame(arch_pushed_in_plt(offset));
    if (is_in(elf, ".plt.sec", address, &offset))
        return rule_without_frame(0);
    if (arch_is_behind_clone(bytes + 8)) {
        struct rule rule = rule_without_frame(0);
        rule.kind = RULE_CLONE;
        return rule;
    }
    int32_t pushed = arch_pushed_without_frame(bytes + 8);
    return pushed >= 0 ? rule_without_frame(pushed) : (struct rule){RULE_NONE};
}
