#include "profiler/wpt/xml.h"

#include <errno.h>
#include <libxml/parser.h>
#include <stdio.h>

GBytes *xml_read_file(const char *path, GError **error)
{
    FILE *stream = fopen(path, "re");
    g_autofree char *contents = g_malloc(WPT_MOST_BYTES + 1);
    size_t size = stream ? fread(contents, 1, WPT_MOST_BYTES + 1, stream) : 0;
    const char *problem = !stream || ferror(stream) ? g_strerror(errno) : NULL;
    if (stream)
        (void)fclose(stream);
    if (!problem && (size == 0 || size > WPT_MOST_BYTES))
        problem = size ? "it is larger than 16 MB" : "it is empty";
    if (problem)
        g_set_error(error, WPT_ERROR, 0, "cannot read %s: %s", path, problem);
    return problem ? NULL : g_bytes_new(contents, size);
}

static void keep_first_error(void *context, xmlError *found)
{
    xmlParserCtxt *parser = context;
    GError **first = parser->_private;
    if (!*first && found->level == XML_ERR_FATAL) {
        g_autofree char *message = g_strdup(strstr(found->message, "Excessive depth")
                                                ? "elements are nested more than 256 deep"
                                                : found->message);
        g_set_error(first, WPT_ERROR, 0, "line %d: %s", found->line, g_strchomp(message));
    }
}

static void ignore_message(void *context, const char *format, ...)
{
}

xmlDoc *xml_read(const char *path, const char *root, GError **error)
{
    g_autoptr(GBytes) contents = xml_read_file(path, error);
    if (!contents)
        return NULL;
    GError *first = NULL;
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &first;
    parser->sax->serror = (xmlStructuredErrorFunc)keep_first_error;
    size_t size;
    const char *text = g_bytes_get_data(contents, &size);
    int options = XML_PARSE_NONET | XML_PARSE_BIG_LINES;
    /* .NET declares UTF-16 in any XML that it writes to a string, however that is saved. */
    if (g_utf8_validate_len(text, size, NULL))
        options |= XML_PARSE_IGNORE_ENC;
    g_autoptr(xmlDoc) document = xmlCtxtReadMemory(parser, text, (int)size, NULL, NULL, options);
    xmlFreeParserCtxt(parser);
    if (first || !document) {
        g_set_error(error, WPT_ERROR, 0, "%s is not well-formed XML: %s", path,
                    first ? first->message : "it cannot be decoded");
        g_clear_error(&first);
        return NULL;
    }
    document->URL = xmlStrdup((const xmlChar *)path);
    const xmlNode *top = xmlDocGetRootElement(document);
    if (document->intSubset && document->intSubset->entities)
        xml_fail(top, error, "the file declares entities, which are not expanded");
    else if (!xml_is(top, root))
        xml_fail(top, error,
                 "expected <%s>, not <%s>; `record` takes a .wprp, and `export` a .wpaProfile",
                 root, top->name);
    else
        return g_steal_pointer(&document);
    return NULL;
}

bool xml_is(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && g_str_equal((const char *)node->name, name);
}

xmlNode *xml_next(xmlNode *node, const char *name)
{
    while (node && !xml_is(node, name))
        node = node->next;
    return node;
}

xmlNode *xml_child(const xmlNode *parent, const char *name)
{
    return parent ? xml_next(parent->children, name) : NULL;
}

const char *xml_attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *each = node ? node->properties : NULL; each; each = each->next) {
        if (g_str_equal((const char *)each->name, name) && each->children &&
            each->children->content) {
            g_autofree char *value = g_strdup((const char *)each->children->content);
            return (const char *)xmlDictLookup(node->doc->dict, (const xmlChar *)g_strstrip(value),
                                               -1);
        }
    }
    return "";
}

bool xml_flag(const xmlNode *node, const char *name)
{
    const char *value = xml_attribute(node, name);
    return g_ascii_strcasecmp(value, "true") == 0 || g_str_equal(value, "1");
}

bool xml_number(const xmlNode *node, const char *name, double *number, GError **error)
{
    const char *value = xml_attribute(node, name);
    char *rest;
    double found = g_ascii_strtod(value, &rest);
    if (*value && (*rest || !(found >= 0 && found < 1e15)))
        return xml_fail(node, error, "%s must be a number, not '%s'", name, value);
    *number = *value ? found : *number;
    return true;
}

bool xml_fail(const xmlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, WPT_ERROR, 0, "%s, line %ld: %s", node->doc->URL, xmlGetLineNo(node),
                message);
    return false;
}
