#include "symbolize/die_name.h"

#include <dwarf.h>
#include <glib.h>

#include "symbolize/demangle.h"

enum {
    MAX_LINKS = 16,
    MAX_LOCAL_NESTING = 8,
};

Dwarf_Die die_declaration(Dwarf_Die *function)
{
    Dwarf_Die die = *function;
    for (int links = 0; links < MAX_LINKS; links++) {
        Dwarf_Attribute attribute;
        Dwarf_Die next;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
             !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &next))
            break;
        die = next;
    }
    return die;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Entries have no link to their parent, but lie between it and its next sibling. */
static bool descend_towards(Dwarf_Die *scope, const Dwarf_Die *target)
{
    Dwarf_Die next;
    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && (char *)next.addr <= (char *)target->addr)
        *scope = next;
    return scope->addr != target->addr;
}

static char *nested_name(Dwarf_Die *function, unsigned nesting);

static void append_scope(GString *name, Dwarf_Die *scope, bool is_call_operator, unsigned nesting)
{
    const char *own = dwarf_diename(scope);
    switch (dwarf_tag(scope)) {
    case DW_TAG_subprogram: {
        g_autofree char *outer = nested_name(scope, nesting + 1);
        g_string_printf(name, "%s::", outer ? outer : "?");
        break;
    }
    case DW_TAG_namespace:
        g_string_append_printf(name, "%s::", own ? own : "(anonymous namespace)");
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (!own)
            own = is_call_operator ? "{lambda}" : "{unnamed type}";
        g_string_append_printf(name, "%s::", own);
        break;
    default:
        break;
    }
}

/* C++ functions with internal linkage have no mangled name, so their scopes are spelt out. */
static char *nested_name(Dwarf_Die *function, unsigned nesting)
{
    const char *linkage = text_of(function, DW_AT_linkage_name);
    if (!linkage)
        linkage = text_of(function, DW_AT_MIPS_linkage_name);
    if (linkage && is_mangled(linkage))
        return demangle(linkage);

    const char *own = text_of(function, DW_AT_name);
    if (!own)
        return NULL;

    g_autoptr(GString) name = g_string_new(NULL);
    Dwarf_Die declaration = die_declaration(function);
    Dwarf_Die scope;
    if (nesting < MAX_LOCAL_NESTING && dwarf_diecu(&declaration, &scope, NULL, NULL))
        while (descend_towards(&scope, &declaration))
            append_scope(name, &scope, g_str_has_prefix(own, "operator()"), nesting);
    g_string_append(name, own);
    return g_utf8_make_valid(name->str, -1);
}

char *die_name(Dwarf_Die *function)
{
    return nested_name(function, 0);
}
