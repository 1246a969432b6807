/* The XML files of the Windows Performance Toolkit. Names are matched without their namespace. */
#pragma once

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>

#define WPT_ERROR g_quark_from_static_string("wpt")
#define WPT_MOST_BYTES (16 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* A whole file of at most WPT_MOST_BYTES, which may be a pipe. */
GBytes *xml_read_file(const char *path, GError **error);

/* Fetches nothing else. Fails, with the line, unless it is well-formed and has this root. */
xmlDoc *xml_read(const char *path, const char *root, GError **error);

bool xml_is(const xmlNode *node, const char *name);

/* The first element of that name from `node` on among its siblings. These accept NULL. */
xmlNode *xml_next(xmlNode *node, const char *name);
xmlNode *xml_child(const xmlNode *parent, const char *name);

#define XML_FOR_EACH(child, parent, name)                                                          \
    for (xmlNode * (child) = xml_child(parent, name); child;                                       \
         (child) = xml_next((child)->next, name))

/* Without surrounding white space, and "" if it is absent. It lasts as long as the document. */
const char *xml_attribute(const xmlNode *node, const char *name);
bool xml_flag(const xmlNode *node, const char *name);

/* `number` stays as it is if the attribute is absent. Decimal, or hex after 0x. */
bool xml_number(const xmlNode *node, const char *name, double *number, GError **error);

/* Sets an error that names the file and the node's line. Returns false. */
G_GNUC_PRINTF(3, 4) bool xml_fail(const xmlNode *node, GError **error, const char *format, ...);
