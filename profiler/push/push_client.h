/* Posts OTLP requests through libcurl, and says what the protocol makes of each answer. */
#pragma once

#include <stdint.h>

#include "profiler/push/push_settings.h"

enum push_result {
    PUSH_ACCEPTED,
    PUSH_PARTLY_REJECTED,
    PUSH_REJECTED,
    PUSH_TRY_AGAIN,
};

struct push_answer {
    enum push_result result;
    uint64_t wait_s; /* that the server asked for, or 0 */
    char why[300];   /* empty, unless something went wrong or the server had a warning */
};

typedef struct push_client PushClient;

/* The library is loaded only now: with TLS, it would slow down every start of truecycle. */
PushClient *push_client_new(const PushSettings *settings, GError **error);

/* `body` is compressed if the settings say so. */
struct push_answer push_client_post(PushClient *client, GBytes *body);
