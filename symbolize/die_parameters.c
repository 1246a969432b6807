#include "symbolize/die_parameters.h"

#include <dwarf.h>
#include <glib.h>
#include <stdbool.h>

enum {
    MAX_LAYERS = 16
};

static const char *ending_of(int tag)
{
    switch (tag) {
    case DW_TAG_pointer_type:
        return "*";
    case DW_TAG_reference_type:
        return "&";
    case DW_TAG_rvalue_reference_type:
        return "&&";
    case DW_TAG_const_type:
        return " const";
    case DW_TAG_volatile_type:
        return " volatile";
    case DW_TAG_array_type:
        return "[]";
    case DW_TAG_subroutine_type:
        return "()";
    default:
        return "";
    }
}

static void append_type_of(GString *text, Dwarf_Die *owner, unsigned layers)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (layers == MAX_LAYERS ||
        !dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), &type)) {
        g_string_append(text, "void");
    } else if (dwarf_diename(&type)) {
        g_string_append(text, dwarf_diename(&type));
    } else {
        append_type_of(text, &type, layers + 1);
        g_string_append(text, ending_of(dwarf_tag(&type)));
    }
}

static void append_parameters(GString *text, Dwarf_Die *parent, bool is_in_pack)
{
    Dwarf_Die child;
    for (bool more = dwarf_child(parent, &child) == 0; more;
         more = dwarf_siblingof(&child, &child) == 0) {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !is_in_pack)
            append_parameters(text, &child, true);
        if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
            dwarf_hasattr_integrate(&child, DW_AT_artificial))
            continue;
        g_string_append(text, text->len ? ", " : "(");
        append_type_of(text, &child, 0);
    }
}

char *die_parameters(Dwarf_Die *declaration)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_parameters(text, declaration, false);
    return text->len ? g_utf8_make_valid(g_string_append_c(text, ')')->str, -1) : NULL;
}
