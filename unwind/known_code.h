/* Code that often has no unwind information, and is known by its place or by its instructions. */
#pragma once

#include <gelf.h>

#include "unwind/code.h"
#include "unwind/rule.h"

/*
 * The sigreturn trampoline. A frame that returns into it is looked up one byte before it, and one
 * in the kernel just behind it.
 */
bool known_code_is_sigreturn(const Code *code, uint64_t address, size_t behind);

/* The same for 32-bit x86. The formula in the rule is the caller's to free. */
bool known_code_narrow_sigreturn(const Code *code, uint64_t return_address, struct rule *rule);

/* Entry points, PLTs, and the edges of frames. Elsewhere its kind is RULE_NONE. */
struct rule known_code_rule(Elf *elf, Code *code, bool is_loader, uint64_t address);
