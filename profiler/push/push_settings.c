#include "profiler/push/push_settings.h"

#include <errno.h>
#include <unistd.h>

#include "profiler/system/command_line.h"

#define PROFILES_PATH "/v1development/profiles"

enum {
    USUAL_TIMEOUT_MS = 10000,
    SHORTEST_SECRET = 6, /* a shorter text would be hidden in all kinds of places */
};

struct variable {
    char name[64];
    const char *value; /* NULL if it is unset or empty */
};

/* The one for profiles goes before the one for all signals. */
static struct variable variable_of(const char *subject)
{
    static const char *const signals[] = {"PROFILES_", ""};
    struct variable found = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(signals) && !found.value; i++) {
        g_snprintf(found.name, sizeof(found.name), "OTEL_EXPORTER_OTLP_%s%s", signals[i], subject);
        const char *value = g_getenv(found.name);
        found.value = value && *value ? value : NULL;
    }
    return found;
}

static void hide(const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_SECRET)
        command_line_hide(secret);
}

static bool read_url(PushSettings *settings, const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri))) {
        g_set_error(
            error, PUSH_ERROR, 0,
            "--push takes a URL that starts with http:// or https://, as in http://collector:4318");
        return false;
    }
    g_autofree char *user =
        g_uri_get_userinfo(uri) ? g_strconcat(g_uri_get_userinfo(uri), "@", NULL) : NULL;
    if (user)
        command_line_hide(user);
    hide(user ? strchr(g_uri_get_userinfo(uri), ':') : NULL);
    hide(g_uri_get_query(uri));
    const char *path = g_uri_get_path(uri);
    settings->url = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), g_uri_get_userinfo(uri),
                               g_uri_get_host(uri), g_uri_get_port(uri),
                               strlen(path) > 1 ? path : PROFILES_PATH, g_uri_get_query(uri), NULL);
    settings->server = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL,
                                  g_uri_get_host(uri), g_uri_get_port(uri), "", NULL, NULL);
    return true;
}

/* "a=1,b=x%20y". NULL if an item has no name. */
static GHashTable *parse_pairs(const char *list)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(g_strstrip(*item), "=", 2);
        if (!parts[0])
            continue;
        if (!parts[1] || !*g_strstrip(parts[0]))
            return NULL;
        char *decoded = g_uri_unescape_string(g_strstrip(parts[1]), NULL);
        g_hash_table_insert(pairs, g_strdup(parts[0]), decoded ? decoded : g_strdup(parts[1]));
    }
    return g_steal_pointer(&pairs);
}

static bool read_headers(PushSettings *settings, GError **error)
{
    struct variable variable = variable_of("HEADERS");
    g_autoptr(GHashTable) pairs = parse_pairs(variable.value);
    bool is_well = pairs;
    GHashTableIter all;
    void *name;
    void *value;
    hide(variable.value);
    if (pairs)
        g_hash_table_iter_init(&all, pairs);
    while (is_well && g_hash_table_iter_next(&all, &name, &value)) {
        is_well = g_regex_match_simple("\\A[\\w!#$%&'*+.^`|~-]+\\z", name, G_REGEX_RAW, 0) &&
                  !strpbrk(value, "\r\n");
        g_ptr_array_add(settings->headers, g_strconcat(name, ": ", value, NULL));
        const char *last_word = strrchr(value, ' ');
        hide(last_word ? last_word + 1 : value);
    }
    if (!is_well)
        g_set_error(error, PUSH_ERROR, 0,
                    "%s must be of the form NAME=VALUE,NAME=VALUE, without line breaks",
                    variable.name);
    return is_well;
}

static bool read_path(const char *subject, const char **path, GError **error)
{
    struct variable variable = variable_of(subject);
    *path = variable.value;
    if (!*path || access(*path, R_OK) == 0)
        return true;
    g_set_error(error, PUSH_ERROR, 0, "cannot read the file in %s: %s", variable.name,
                g_strerror(errno));
    return false;
}

static bool read_transfer(PushSettings *settings, GError **error)
{
    struct variable timeout = variable_of("TIMEOUT");
    struct variable compression = variable_of("COMPRESSION");
    guint64 milliseconds = USUAL_TIMEOUT_MS;
    settings->compress = !compression.value || g_ascii_strcasecmp(compression.value, "gzip") == 0;
    if (timeout.value &&
        !g_ascii_string_to_unsigned(timeout.value, 10, 0, G_MAXINT, &milliseconds, NULL)) {
        g_set_error(error, PUSH_ERROR, 0, "%s must be a number of milliseconds", timeout.name);
        return false;
    }
    settings->timeout_ms = (long)milliseconds;
    if (settings->compress || g_ascii_strcasecmp(compression.value, "none") == 0)
        return true;
    g_set_error(error, PUSH_ERROR, 0, "%s must be gzip or none", compression.name);
    return false;
}

static bool read_labels(PushSettings *settings, char *const *labels, GError **error)
{
    settings->labels = parse_pairs(g_getenv("OTEL_RESOURCE_ATTRIBUTES"));
    if (!settings->labels) {
        g_set_error(error, PUSH_ERROR, 0,
                    "OTEL_RESOURCE_ATTRIBUTES must be of the form KEY=VALUE,KEY=VALUE");
        return false;
    }
    const char *service = g_getenv("OTEL_SERVICE_NAME");
    if (service && *service)
        g_hash_table_insert(settings->labels, g_strdup("service.name"), g_strdup(service));
    for (; labels && *labels; labels++) {
        const char *equals = strchr(*labels, '=');
        if (!equals || equals == *labels) {
            g_set_error(error, PUSH_ERROR, 0, "--label takes KEY=VALUE, not '%s'", *labels);
            return false;
        }
        g_hash_table_insert(settings->labels, g_strndup(*labels, (gsize)(equals - *labels)),
                            g_strdup(equals + 1));
    }
    return true;
}

PushSettings *push_settings_new(const char *url, char *const *labels, GError **error)
{
    g_autoptr(PushSettings) settings = g_new0(PushSettings, 1);
    settings->headers = g_ptr_array_new_with_free_func(g_free);
    bool is_read = read_url(settings, url, error) && read_headers(settings, error) &&
                   read_path("CERTIFICATE", &settings->certificate, error) &&
                   read_path("CLIENT_CERTIFICATE", &settings->client_certificate, error) &&
                   read_path("CLIENT_KEY", &settings->client_key, error) &&
                   read_transfer(settings, error) && read_labels(settings, labels, error);
    return is_read ? g_steal_pointer(&settings) : NULL;
}

void push_settings_free(PushSettings *settings)
{
    g_free(settings->url);
    g_free(settings->server);
    g_ptr_array_unref(settings->headers);
    g_clear_pointer(&settings->labels, g_hash_table_unref);
    g_free(settings);
}
