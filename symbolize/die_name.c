#include "symbolize/die_name.h"

#include <dwarf.h>
#include <glib.h>

#include "symbolize/die_parameters.h"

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

const char *die_symbol(Dwarf_Die *function)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);
    symbol = symbol ? symbol : text_of(function, DW_AT_MIPS_linkage_name);
    return symbol ? symbol : text_of(function, DW_AT_name);
}

static bool is_mangled(Dwarf_Die *function)
{
    const char *symbol = die_symbol(function);
    return symbol && demangle_is_needed(symbol);
}

static bool is_unnamed_type(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !dwarf_diename(die);
}

/*
 * Entries have no link to their parent, but lie between it and its next sibling. The unnamed types
 * passed on the way are counted, since nothing else tells one lambda from the next.
 */
static bool descend_towards(Dwarf_Die *scope, const Dwarf_Die *target, unsigned *unnamed_types)
{
    Dwarf_Die next;
    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && (char *)next.addr <= (char *)target->addr) {
        *unnamed_types += is_unnamed_type(scope);
        *scope = next;
    }
    return scope->addr != target->addr;
}

static char *nested_name(Dwarf_Die *function, unsigned nesting);

static void append_scope(GString *name, Dwarf_Die *scope, const char *kind, unsigned *unnamed_types,
                         unsigned nesting)
{
    const char *own = dwarf_diename(scope);
    int line;
    switch (dwarf_tag(scope)) {
    case DW_TAG_subprogram: {
        g_autofree char *outer = nested_name(scope, nesting + 1);
        g_string_printf(name, "%s::", outer ? outer : "?");
        *unnamed_types = 0;
        break;
    }
    case DW_TAG_namespace:
        g_string_append_printf(name, "%s::", own ? own : "(anonymous namespace)");
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (own)
            g_string_append_printf(name, "%s::", own);
        else if (dwarf_decl_line(scope, &line) == 0)
            g_string_append_printf(name, "{%s:%d}::", kind, line);
        else
            g_string_append_printf(name, "{%s#%u}::", kind, *unnamed_types + 1);
        break;
    default:
        break;
    }
}

/* C++ functions with internal linkage have no mangled name, so their scopes are spelt out. */
static char *nested_name(Dwarf_Die *function, unsigned nesting)
{
    if (is_mangled(function)) {
        struct function_name demangled = demangle(die_symbol(function), false);
        g_free(demangled.variant);
        return demangled.name;
    }

    const char *own = text_of(function, DW_AT_name);
    if (!own)
        return NULL;

    g_autoptr(GString) name = g_string_new(NULL);
    Dwarf_Die declaration = die_declaration(function);
    Dwarf_Die scope;
    unsigned unnamed_types = 0;
    const char *kind = g_str_has_prefix(own, "operator()") ? "lambda" : "unnamed type";
    if (nesting < MAX_LOCAL_NESTING && dwarf_diecu(&declaration, &scope, NULL, NULL))
        while (descend_towards(&scope, &declaration, &unnamed_types))
            append_scope(name, &scope, kind, &unnamed_types, nesting);
    g_string_append(name, own);
    return g_utf8_make_valid(name->str, -1);
}

static int language_of(Dwarf_Die *die)
{
    Dwarf_Die unit;
    return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

static bool is_cpp(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* Rust's entries tell in words what its symbols tell by a hash: a closure's number, or types. */
static struct function_name mangled_name(Dwarf_Die *function)
{
    struct function_name name = demangle(die_symbol(function), false);
    const char *own = text_of(function, DW_AT_name);
    const char *detail = own ? strpbrk(own, "{<") : NULL;
    if (detail && name.variant && g_str_has_prefix(name.variant, " #")) {
        g_autofree char *spaced = g_strconcat(*detail == '{' ? " " : "", detail, NULL);
        g_free(name.variant);
        name.variant = g_utf8_make_valid(spaced, -1);
    }
    return name;
}

/* Its parameters, and the column of each lambda around it, since one line may have several. */
static char *cpp_variant(Dwarf_Die *declaration)
{
    g_autofree char *parameters = die_parameters(declaration);
    g_autoptr(GString) variant = g_string_new(parameters);
    Dwarf_Die scope;
    int column;
    if (dwarf_diecu(declaration, &scope, NULL, NULL))
        while (descend_towards(&scope, declaration, &(unsigned){0}))
            if (is_unnamed_type(&scope) && dwarf_decl_column(&scope, &column) == 0)
                g_string_append_printf(variant, " :%d", column);
    return variant->len ? g_strdup(variant->str) : NULL;
}

struct function_name die_name(Dwarf_Die *function)
{
    if (is_mangled(function))
        return mangled_name(function);
    int language = language_of(function);
    if ((language == DW_LANG_Ada83 || language == DW_LANG_Ada95) && die_symbol(function))
        return demangle(die_symbol(function), true);

    Dwarf_Die declaration = die_declaration(function);
    return (struct function_name){nested_name(function, 0),
                                  is_cpp(language) ? cpp_variant(&declaration) : NULL};
}

bool die_is_bare(Dwarf_Die *function)
{
    g_autofree char *name = is_mangled(function) ? NULL : nested_name(function, 0);
    return name && g_strcmp0(name, text_of(function, DW_AT_name)) == 0;
}

const char *die_file(Dwarf_Die *function, Dwarf_Die *unit)
{
    /* dwarf_decl_file() knows neither DWARF 5's file 0 nor the units of a .dwo file. */
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die own_unit;
    Dwarf_Files *files;
    uint8_t type;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_cu_info(attribute.cu, NULL, &type, &own_unit, NULL, NULL, NULL, NULL) != 0 ||
        dwarf_getsrcfiles(type == DW_UT_split_compile ? unit : &own_unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}
