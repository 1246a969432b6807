/* The filter's syntax. */
#include "profiler/analysis/query/filter.h"

enum {
    SHOWN_AROUND = 36 /* characters */
};

struct parser {
    Filter *filter;
    size_t place;
    unsigned depth;
    GError **error;
};

bool filter_fail(const char *text, size_t place, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    glong column = g_utf8_pointer_to_offset(text, text + place);
    glong first = MAX(column - SHOWN_AROUND, 0);
    glong past = MIN(column + SHOWN_AROUND, g_utf8_strlen(text, -1));
    g_autofree char *shown = g_strdelimit(g_utf8_substring(text, first, past), "\t\r\n", ' ');
    g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY,
                "in the filter, at character %ld: %s\n%s\n%*s^", column + 1, message, shown,
                (int)(column - first), "");
    return false;
}

static void node_free(void *data)
{
    struct filter_node *node = data;
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_clear_pointer(&node->pattern, g_regex_unref);
    g_free(node->name);
    g_free(node->value);
    g_free(node);
}

static struct filter_node *add_node(struct filter_node *parent, enum filter_operator test)
{
    struct filter_node *node = g_new0(struct filter_node, 1);
    node->test = test;
    node->children = test <= FILTER_NONE ? g_ptr_array_new_with_free_func(node_free) : NULL;
    if (parent)
        g_ptr_array_add(parent->children, node);
    return node;
}

static const char *next_token(struct parser *parser)
{
    while (g_ascii_isspace(parser->filter->text[parser->place]))
        parser->place++;
    return parser->filter->text + parser->place;
}

static bool fail(const struct parser *parser, size_t place, const char *message)
{
    return filter_fail(parser->filter->text, place, parser->error, "%s", message);
}

static bool is_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return g_ascii_strncasecmp(text, word, length) == 0 &&
           (!text[length] || g_ascii_isspace(text[length]) || strchr("([", text[length]));
}

static bool take_word(struct parser *parser, const char *word)
{
    bool found = is_word(next_token(parser), word);
    parser->place += found ? strlen(word) : 0;
    return found;
}

static bool parse_name(struct parser *parser, struct filter_node *term)
{
    const char *start = next_token(parser);
    bool bracketed = *start == '[';
    size_t length = strcspn(start + bracketed, bracketed ? "]" : ":=<>~!()\" \t\r\n");
    term->name_place = parser->place;
    if (bracketed && !start[1 + length])
        return fail(parser, parser->place, "this [ has no ]");
    if (length == 0 || (!bracketed && (is_word(start, "AND") || is_word(start, "OR"))))
        return fail(parser, parser->place, "expected a term, such as [process]:=\"make\"");
    term->name = g_strstrip(g_strndup(start + bracketed, length));
    parser->place += length + (bracketed ? 2 : 0);
    return true;
}

static bool parse_operator(struct parser *parser, struct filter_node *term)
{
    static const struct {
        const char *sign;
        enum filter_operator test;
    } signs[] = {{":<>", FILTER_UNEQUAL},  {":<=", FILTER_AT_MOST}, {":>=", FILTER_AT_LEAST},
                 {":~=", FILTER_CONTAINS}, {":~!", FILTER_LACKS},   {":~<", FILTER_STARTS},
                 {":~>", FILTER_ENDS},     {":=", FILTER_EQUAL},    {":<", FILTER_LESS},
                 {":>", FILTER_GREATER},   {":~", FILTER_CONTAINS}, {":*", FILTER_MATCHES}};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (g_str_has_prefix(next_token(parser), signs[i].sign)) {
            parser->place += strlen(signs[i].sign);
            term->test = signs[i].test;
            return true;
        }
    }
    return fail(parser, parser->place, "expected one of := :<> :< :<= :> :>= :~= :~! :~< :~> :*");
}

/* A backslash is itself, as paths and patterns need it. A quote is written twice. */
static bool parse_value(struct parser *parser, struct filter_node *term)
{
    const char *start = next_token(parser);
    term->value_place = parser->place;
    if (*start != '"') {
        size_t length = strcspn(start, ") \t\r\n");
        term->value = g_strndup(start, length);
        parser->place += length;
        if (*start == '\'' || *start == '=')
            return fail(parser, term->value_place,
                        "a value that starts like this needs \"double quotes\"");
        return length > 0 || fail(parser, parser->place, "expected a value");
    }
    g_autoptr(GString) value = g_string_new(NULL);
    const char *next = start + 1;
    for (; *next != '"' || next[1] == '"'; next += 1 + (*next == '"')) {
        if (!*next)
            return fail(parser, parser->place, "this quote is never closed");
        g_string_append_c(value, *next);
    }
    term->value = g_strdup(value->str);
    parser->place += (size_t)(next + 1 - start);
    return true;
}

static bool parse_term(struct parser *parser, struct filter_node *parent)
{
    struct filter_node *term = add_node(parent, FILTER_EQUAL);
    term->term = parser->filter->terms->len;
    g_ptr_array_add(parser->filter->terms, term);
    if (!parse_name(parser, term) || !parse_operator(parser, term) || !parse_value(parser, term))
        return false;
    g_autoptr(GError) wrong = NULL;
    if (term->test == FILTER_MATCHES)
        term->pattern = g_regex_new(term->value, G_REGEX_ANCHORED, 0, &wrong);
    return !wrong || fail(parser, term->value_place, wrong->message);
}

static bool parse_alternatives(struct parser *parser, struct filter_node *any);

static bool parse_factor(struct parser *parser, struct filter_node *parent)
{
    bool opens = *next_token(parser) == '(';
    size_t start = parser->place;
    if (!opens && !take_word(parser, "NOT"))
        return parse_term(parser, parent);
    if (parser->depth++ == FILTER_MOST_NESTING)
        return fail(parser, start, "this is nested more than 64 deep");
    parser->place += opens;
    if (opens ? !parse_alternatives(parser, add_node(parent, FILTER_ANY))
              : !parse_factor(parser, add_node(parent, FILTER_NONE)))
        return false;
    if (opens && *next_token(parser) != ')')
        return fail(parser, start, "this ( has no )");
    parser->place += opens;
    parser->depth--;
    return true;
}

static bool parse_alternatives(struct parser *parser, struct filter_node *any)
{
    do {
        struct filter_node *all = add_node(any, FILTER_ALL);
        do {
            if (!parse_factor(parser, all))
                return false;
        } while (take_word(parser, "AND") || (*next_token(parser) && *next_token(parser) != ')' &&
                                              !is_word(next_token(parser), "OR")));
    } while (take_word(parser, "OR"));
    return true;
}

Filter *filter_parse(const char *text, GError **error)
{
    if (strlen(text) > FILTER_MOST_BYTES) {
        g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY,
                    "a filter may have at most 65,536 bytes");
        return NULL;
    }
    g_autoptr(Filter) filter = g_new(Filter, 1);
    *filter = (Filter){g_utf8_make_valid(text, -1), add_node(NULL, FILTER_ANY), g_ptr_array_new()};
    struct parser parser = {filter, .error = error};
    if (!parse_alternatives(&parser, filter->root) ||
        (*next_token(&parser) && !fail(&parser, parser.place, "this ) has no (")))
        return NULL;
    return g_steal_pointer(&filter);
}

void filter_free(Filter *filter)
{
    node_free(filter->root);
    g_ptr_array_unref(filter->terms);
    g_free(filter->text);
    g_free(filter);
}
