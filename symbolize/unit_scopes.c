#include "symbolize/unit_scopes.h"

#include <dwarf.h>

#include "symbolize/ranges.h"

enum {
    MAX_NESTING = 256
};

struct unit_scopes {
    uint64_t base;
    GArray *functions; /* Dwarf_Die */
    GArray *ranges;    /* whose items index `functions` */
};

/* Starts zeroed. */
struct range_reader {
    ptrdiff_t at;
    Dwarf_Addr base, start, end;
};

static bool next_range(struct range_reader *reader, Dwarf_Die *die, uint64_t base)
{
    reader->at = dwarf_ranges(die, reader->at, &reader->base, &reader->start, &reader->end);
    if (base && !reader->base && dwarf_hasattr(die, DW_AT_ranges)) {
        reader->start += base;
        reader->end += base;
    }
    return reader->at > 0;
}

void unit_scopes_add_ranges(GArray *ranges, Dwarf_Die *die, uint64_t base, uint64_t item)
{
    for (struct range_reader reader = {0}; next_range(&reader, die, base);)
        ranges_add(ranges, reader.start, reader.end, item);
}

static bool covers(const UnitScopes *scopes, Dwarf_Die *die, uint64_t address)
{
    for (struct range_reader reader = {0}; next_range(&reader, die, scopes->base);)
        if (address >= reader.start && address < reader.end)
            return true;
    return false;
}

static bool can_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_functions(UnitScopes *scopes, Dwarf_Die *parent, unsigned nesting)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            guint before = scopes->ranges->len;
            unit_scopes_add_ranges(scopes->ranges, &die, scopes->base, scopes->functions->len);
            if (scopes->ranges->len > before)
                g_array_append_val(scopes->functions, die);
        }
        if (can_hold_functions(tag))
            index_functions(scopes, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

UnitScopes *unit_scopes_new(Dwarf_Die *unit, uint64_t base)
{
    UnitScopes *scopes = g_new(UnitScopes, 1);
    *scopes = (UnitScopes){base, g_array_new(false, false, sizeof(Dwarf_Die)), ranges_new()};
    index_functions(scopes, unit, 0);
    ranges_sort(scopes->ranges);
    return scopes;
}

void unit_scopes_free(UnitScopes *scopes)
{
    g_array_unref(scopes->functions);
    g_array_unref(scopes->ranges);
    g_free(scopes);
}

/* The call inlined into `scope`, perhaps inside blocks, whose code includes `address`. */
static bool find_inlined(const UnitScopes *scopes, Dwarf_Die *scope, uint64_t address,
                         unsigned nesting, Dwarf_Die *inlined)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && covers(scopes, &die, address)) {
            *inlined = die;
            return true;
        }
        /* A block without addresses of its own can still hold calls. */
        bool may_hold = tag == DW_TAG_lexical_block &&
                        (covers(scopes, &die, address) ||
                         !(dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)));
        if (may_hold && find_inlined(scopes, &die, address, nesting + 1, inlined))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

size_t unit_scopes_at(const UnitScopes *scopes, uint64_t address, Dwarf_Die *found, size_t room)
{
    const struct range *range = ranges_find(scopes->ranges, address);
    if (!range)
        return 0;
    found[0] = g_array_index(scopes->functions, Dwarf_Die, range->item);
    size_t depth = 1;
    while (depth < room && find_inlined(scopes, &found[depth - 1], address, 0, &found[depth]))
        depth++;
    return depth;
}

static bool is_call_to(Dwarf_Die *die, uint64_t return_address, Dwarf_Die *callee)
{
    bool is_gnu = dwarf_tag(die) == DW_TAG_GNU_call_site;
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    return (is_gnu || dwarf_tag(die) == DW_TAG_call_site) &&
           dwarf_formaddr(dwarf_attr(die, is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
                          &address) == 0 &&
           address == return_address &&
           dwarf_formref_die(
               dwarf_attr(die, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute),
               callee);
}

static bool find_callee(Dwarf_Die *scope, uint64_t return_address, unsigned nesting,
                        Dwarf_Die *callee)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(scope, &die) != 0)
        return false;
    do {
        if (is_call_to(&die, return_address, callee) ||
            (dwarf_tag(&die) == DW_TAG_lexical_block &&
             find_callee(&die, return_address, nesting + 1, callee)))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

bool unit_scopes_callee(Dwarf_Die *scope, uint64_t return_address, Dwarf_Die *callee)
{
    return find_callee(scope, return_address, 0, callee);
}
