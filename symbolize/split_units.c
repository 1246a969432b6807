#include "symbolize/split_units.h"

#include <dwarf.h>
#include <glib.h>

bool split_units_is_skeleton(Dwarf_Die *unit)
{
    uint8_t type;
    return dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
           type == DW_UT_skeleton;
}

/* libdw opens whatever lies at these places, and a FIFO would block it. */
static bool may_open_dwo(Dwarf_Die *skeleton, const char *directory)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    name = name ? name : dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    const char *const directories[] = {"", built_in ? built_in : ""};
    for (size_t i = 0; name && i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *relative =
            g_build_filename(g_path_is_absolute(name) ? "" : directories[i], name, NULL);
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(relative) ? "" : directory, relative, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    return true;
}

bool split_units_load(Dwarf_Die *skeleton, const char *directory, Dwarf_Die *unit)
{
    return may_open_dwo(skeleton, directory) &&
           dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) == 0 && unit->addr;
}
