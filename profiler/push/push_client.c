#include "profiler/push/push_client.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <jansson.h>

#include "config.h"
#include "profiler/system/command_line.h"

enum {
    LONGEST_ANSWER = 64 << 10
};

struct push_client {
    CURL *handle;
    CURLcode (*set)(CURL *handle, CURLoption option, ...);
    CURLcode (*get)(CURL *handle, CURLINFO info, ...);
    __typeof__(curl_easy_perform) *perform;
    __typeof__(curl_easy_strerror) *describe;
    GString *answer;
};

static size_t keep_answer(char *bytes, size_t one, size_t size, void *context)
{
    GString *answer = context;
    g_string_append_len(answer, bytes, (gssize)MIN(size, LONGEST_ANSWER - answer->len));
    return size;
}

static struct curl_slist *list_headers(void *library, const PushSettings *settings)
{
    __typeof__(curl_slist_append) *append = dlsym(library, "curl_slist_append");
    struct curl_slist *headers = append(append(NULL, "Content-Type: application/json"), "Expect:");
    if (settings->compress)
        headers = append(headers, "Content-Encoding: gzip");
    for (guint i = 0; i < settings->headers->len; i++)
        headers = append(headers, settings->headers->pdata[i]);
    return headers;
}

/* libcurl verifies TLS unless it is told otherwise, and follows no redirect with our headers. */
PushClient *push_client_new(const PushSettings *settings, GError **error)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library) {
        g_set_error(error, PUSH_ERROR, 0, "--push needs the package libcurl4 (%s)", dlerror());
        return NULL;
    }
    __typeof__(curl_easy_init) *begin = dlsym(library, "curl_easy_init");
    PushClient *client = g_new(PushClient, 1);
    *client = (PushClient){begin(),
                           dlsym(library, "curl_easy_setopt"),
                           dlsym(library, "curl_easy_getinfo"),
                           dlsym(library, "curl_easy_perform"),
                           dlsym(library, "curl_easy_strerror"),
                           g_string_new(NULL)};
    CURL *handle = client->handle;
    client->set(handle, CURLOPT_URL, settings->url);
    client->set(handle, CURLOPT_HTTPHEADER, list_headers(library, settings));
    client->set(handle, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    client->set(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    client->set(handle, CURLOPT_TIMEOUT_MS, settings->timeout_ms);
    client->set(handle, CURLOPT_WRITEFUNCTION, keep_answer);
    client->set(handle, CURLOPT_WRITEDATA, client->answer);
    client->set(handle, CURLOPT_SSLCERT, settings->client_certificate);
    client->set(handle, CURLOPT_SSLKEY, settings->client_key);
    if (settings->certificate) {
        client->set(handle, CURLOPT_CAINFO, settings->certificate);
        client->set(handle, CURLOPT_CAPATH, NULL);
    }
    return client;
}

/* The protocol writes large numbers as text. */
static int64_t number_of(const json_t *value)
{
    return json_is_string(value) ? g_ascii_strtoll(json_string_value(value), NULL, 10)
                                 : json_integer_value(value);
}

static json_t *member(const json_t *object, const char *name, const char *other_name)
{
    json_t *found = json_object_get(object, name);
    return found ? found : json_object_get(object, other_name);
}

/* A server may repeat what it was sent. */
static void add_words(struct push_answer *answer, const json_t *message)
{
    const char *text = json_string_value(message);
    g_autofree char *masked = command_line_mask(text ? text : "");
    if (*masked && *answer->why)
        g_strlcat(answer->why, ": ", sizeof(answer->why));
    g_strlcat(answer->why, masked, sizeof(answer->why));
}

static struct push_answer read_answer(long status, const GString *body)
{
    struct push_answer answer = {PUSH_REJECTED};
    json_t *document = json_loadb(body->str, body->len, 0, NULL);
    if (status / 100 == 2) {
        const json_t *partial = member(document, "partialSuccess", "partial_success");
        long long rejected = number_of(member(partial, "rejectedProfiles", "rejected_profiles"));
        answer.result = rejected > 0 ? PUSH_PARTLY_REJECTED : PUSH_ACCEPTED;
        if (rejected > 0)
            g_snprintf(answer.why, sizeof(answer.why), "%lld of its profiles", rejected);
        add_words(&answer, member(partial, "errorMessage", "error_message"));
    } else {
        if (status == 429 || (status >= 502 && status <= 504))
            answer.result = PUSH_TRY_AGAIN;
        g_snprintf(answer.why, sizeof(answer.why), "HTTP %ld", status);
        add_words(&answer, json_object_get(document, "message"));
    }
    json_decref(document);
    return answer;
}

struct push_answer push_client_post(PushClient *client, GBytes *body)
{
    g_string_truncate(client->answer, 0);
    client->set(client->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)g_bytes_get_size(body));
    client->set(client->handle, CURLOPT_POSTFIELDS, g_bytes_get_data(body, NULL));
    CURLcode outcome = client->perform(client->handle);
    if (outcome != CURLE_OK) {
        struct push_answer answer = {PUSH_TRY_AGAIN};
        g_strlcpy(answer.why, client->describe(outcome), sizeof(answer.why));
        return answer;
    }
    long status = 0;
    curl_off_t wait_s = 0;
    client->get(client->handle, CURLINFO_RESPONSE_CODE, &status);
    client->get(client->handle, CURLINFO_RETRY_AFTER, &wait_s);
    struct push_answer answer = read_answer(status, client->answer);
    answer.wait_s = (uint64_t)MAX(wait_s, 0);
    return answer;
}
