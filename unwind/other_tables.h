/*
 * The unwind tables that go through libdw: those of static programs, which have no index; those
 * that libunwind rejects, for signed return addresses or 32 bits; and .debug_frame.
 */
#pragma once

#include "unwind/file.h"
#include "unwind/rule.h"

typedef struct other_tables OtherTables;

/* `file` must outlive the result. Nothing is read until a rule is asked for. */
OtherTables *other_tables_new(const struct unwind_file *file);
void other_tables_free(OtherTables *tables);

/* From the file itself, or from its debug file. A formula in the rule is the caller's to free. */
bool other_tables_own_rule(OtherTables *tables, uint64_t address, struct rule *rule);
bool other_tables_separate_rule(OtherTables *tables, uint64_t address, struct rule *rule);

/* Whether the limit on their memory has been reached. */
bool other_tables_are_exhausted(const OtherTables *tables);
