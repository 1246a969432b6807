/* The machine code of one file, by its link-time addresses. It is read and decoded as needed. */
#pragma once

#include <glib.h>

#include "base/pair_map.h"
#include "unwind/arch.h"
#include "unwind/instruction.h"

typedef struct code Code;

/* `segments` has the GElf_Phdr of each PT_LOAD, and must outlive the result. */
Code *code_new(int fd, const GArray *segments, bool is_narrow);
void code_free(Code *code);

size_t code_word_bytes(const Code *code);

/* Gives zeros for what lies outside the segment of `anchor`. False if that is no code. */
bool code_read(const Code *code, uint64_t anchor, uint64_t address, void *bytes, size_t size);

struct instruction code_instruction(Code *code, uint64_t address);

/* Where endings.h keeps what it has found. */
struct pair_map *code_endings(Code *code);

/* The call that returns to that address. `target` is set for a direct one. */
enum call_kind code_call_before(const Code *code, uint64_t return_address, uint64_t *target);

/*
 * The nearest address, at or below that one, which nearby code seems to call or to point at. 0 if
 * there is none.
 */
uint64_t code_entry_below(Code *code, uint64_t address);
