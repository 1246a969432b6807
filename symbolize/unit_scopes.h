/*
 * The functions of one unit of DWARF, and the calls in them. Descending from an indexed function is
 * up to a thousand times faster than dwarf_getscopes().
 */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

typedef struct unit_scopes UnitScopes;

/* `base` is added to those ranges that libdw counts from 0: see dwarf_package.h. */
UnitScopes *unit_scopes_new(Dwarf_Die *unit, uint64_t base);
void unit_scopes_free(UnitScopes *scopes);

/* The function at an address and the calls inlined there, outermost first. Returns their number. */
size_t unit_scopes_at(const UnitScopes *scopes, uint64_t address, Dwarf_Die *found, size_t room);

/* The function that the source calls, by the call in `scope` that returns to that address. */
bool unit_scopes_callee(Dwarf_Die *scope, uint64_t return_address, Dwarf_Die *callee);

/* Adds the addresses of any entry to an array of ranges.h. */
void unit_scopes_add_ranges(GArray *ranges, Dwarf_Die *die, uint64_t base, uint64_t item);
