#include "profiler/perf_data/perf_features.h"

enum {
    LONGEST_TEXT = 4096,
    BUILD_ID_FIELD_BYTES = 24,
};

void perf_features_init(struct perf_features *features)
{
    *features = (struct perf_features){
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void perf_features_clear(struct perf_features *features)
{
    char *texts[] = {features->host,        features->kernel, features->version,
                     features->cpu_name,    features->cpu_id, features->architecture,
                     features->command_line};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_hash_table_unref(features->build_ids);
}

/* Before perf 5.11, shorter ids were padded with zeros. */
static size_t unpadded_size(const uint8_t *bytes)
{
    size_t size = PERF_BUILD_ID_ROOM;
    while (size > 0 && memcmp(bytes + size - 4, "\0\0\0", 4) == 0)
        size -= 4;
    return size;
}

void perf_features_read_build_id(struct perf_features *features, uint16_t misc,
                                 struct perf_bytes body)
{
    perf_u32(&body); /* the machine's pid */
    const uint8_t *field = cursor_take(&body.in, BUILD_ID_FIELD_BYTES);
    const char *path = cursor_str(&body.in);
    if (body.in.overrun || (misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
        return;

    struct perf_build_id id = {.size = misc & PERF_MISC_BUILD_ID_HAS_SIZE
                                           ? MIN(field[PERF_BUILD_ID_ROOM], PERF_BUILD_ID_ROOM)
                                           : unpadded_size(field)};
    memcpy(id.bytes, field, id.size);
    struct perf_build_id *known = g_hash_table_lookup(features->build_ids, path);
    if (!known)
        g_hash_table_insert(features->build_ids, g_strdup(path), g_memdup2(&id, sizeof(id)));
    else if (memcmp(known->bytes, id.bytes, sizeof(id.bytes)) != 0)
        known->size = 0;
}

static void read_build_ids(struct perf_features *features, struct perf_bytes bytes)
{
    while (perf_has_more(&bytes)) {
        perf_u32(&bytes);
        uint16_t misc = perf_u16(&bytes);
        uint16_t size = perf_u16(&bytes);
        perf_features_read_build_id(features, misc,
                                    perf_slice(&bytes, 1, (size_t)size - PERF_HEADER_BYTES));
    }
}

static char *read_command_line(struct perf_bytes bytes)
{
    GString *line = g_string_new(NULL);
    for (uint32_t left = perf_u32(&bytes);
         left > 0 && perf_has_more(&bytes) && line->len < LONGEST_TEXT; left--) {
        g_autofree char *word = perf_string(&bytes);
        g_autofree char *quoted = word[strcspn(word, " \t\n'\"")] ? g_shell_quote(word) : NULL;
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted ? quoted : word);
    }
    return g_string_free(line, false);
}

/* Takes `text`. An empty one counts as absent. */
static void keep(char **place, char *text)
{
    g_free(*place);
    g_strstrip(text);
    *place = *text ? g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST_TEXT)) : NULL;
    g_free(text);
}

void perf_features_read(struct perf_features *features, uint64_t feature, struct perf_bytes bytes)
{
    char **texts[] = {[PERF_FEATURE_HOST] = &features->host,
                      [PERF_FEATURE_KERNEL] = &features->kernel,
                      [PERF_FEATURE_VERSION] = &features->version,
                      [PERF_FEATURE_ARCHITECTURE] = &features->architecture,
                      [PERF_FEATURE_CPU_NAME] = &features->cpu_name,
                      [PERF_FEATURE_CPU_ID] = &features->cpu_id};
    if (feature < G_N_ELEMENTS(texts) && texts[feature]) {
        keep(texts[feature], perf_string(&bytes));
    } else if (feature == PERF_FEATURE_COMMAND_LINE) {
        keep(&features->command_line, read_command_line(bytes));
    } else if (feature == PERF_FEATURE_BUILD_IDS) {
        read_build_ids(features, bytes);
    } else if (feature == PERF_FEATURE_CPU_COUNT) {
        perf_u32(&bytes); /* possible ones */
        features->online_cpus = perf_u32(&bytes);
    } else if (feature == PERF_FEATURE_MEMORY) {
        features->memory_bytes = perf_u64(&bytes) << 10;
    } else if (feature == PERF_FEATURE_CLOCK) {
        perf_u64(&bytes); /* a version, and which clock */
        features->unix_ns = perf_u64(&bytes);
        features->clock_ns = perf_u64(&bytes);
    }
}
