/*
 * Where and how windows are sent: the URL, the labels, and OpenTelemetry's standard variables.
 *
 * Whatever may be a credential is passed to command_line_hide(), and no error repeats it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PUSH_ERROR g_quark_from_static_string("push")

typedef struct push_settings {
    char *url;
    char *server;       /* only its scheme, host and port, for messages */
    GPtrArray *headers; /* "Name: value" */
    const char *certificate, *client_certificate, *client_key; /* paths, or NULL */
    long timeout_ms;                                           /* 0: none */
    bool compress;
    GHashTable *labels;
} PushSettings;

/* Each of `labels` is KEY=VALUE, and the list may be NULL. */
PushSettings *push_settings_new(const char *url, char *const *labels, GError **error);
void push_settings_free(PushSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PushSettings, push_settings_free)
