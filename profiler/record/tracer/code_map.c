#include "profiler/record/tracer/code_map.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/bisect.h"
#include "base/globs.h"
#include "pmu/backend.h"
#include "profiler/system/proc.h"

enum {
    /* Readings that no sample asks for may take one part in this many of the time. */
    READING_COST_LIMIT = 100,
    /* The first few are not limited, since the loader is usually still at work. */
    FREE_READINGS = 8,
};

struct range {
    uint64_t start, end;
    guint path_hash; /* 0 unless it is of a file */
};

void code_map_clear(struct code_map *map)
{
    g_clear_pointer(&map->ranges, g_array_unref);
    *map = (struct code_map){0};
}

bool code_map_is_due(const struct code_map *map, const struct task_state *state, uint64_t now)
{
    return map->mapped_bytes != state->mapped_bytes && now >= map->next_reading;
}

static void add_range(void *context, const struct event_mapping *mapping)
{
    static const char *const leak_checkers[] = {"*/lib[al]san.so*", "*/libclang_rt.[al]san*", NULL};
    struct code_map *map = context;
    if (mapping->is_data)
        return;
    struct range range = {mapping->start, mapping->start + mapping->size,
                          mapping->inode ? g_str_hash(mapping->path) | 1 : 0};
    g_array_append_val(map->ranges, range);
    const uint64_t words[] = {range.start, range.end, range.path_hash, mapping->inode};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        map->digest = (map->digest ^ words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    map->has_leak_checker |= globs_match(mapping->path, leak_checkers);
}

void code_map_read(struct code_map *map, const struct task_files *thread,
                   const struct task_state *state, struct mail *mail)
{
    uint64_t start = pmu_now();
    g_autofree char *text = proc_read_mappings(thread->tid);
    if (!text || !*text)
        return;
    uint64_t sent = map->digest;
    unsigned readings = map->readings + 1;
    code_map_clear(map);
    map->readings = readings;
    map->ranges = g_array_new(false, false, sizeof(struct range));
    map->mapped_bytes = state->mapped_bytes;
    proc_parse_mappings(text, add_range, map);
    if (map->digest != sent)
        mail_put(mail, &(struct task_event){0, EVENT_LISTING, state->cpu, thread->pid, thread->tid,
                                            .listing = {text, state->image.code}});
    map->next_reading =
        readings > FREE_READINGS ? start + (pmu_now() - start) * READING_COST_LIMIT : 0;
}

static const struct range *find(const struct code_map *map, uint64_t address)
{
    if (!map->ranges)
        return NULL;
    const struct range *ranges = (const struct range *)map->ranges->data;
    size_t index = BISECT(i, map->ranges->len, ranges[i].end <= address);
    return index < map->ranges->len && ranges[index].start <= address ? &ranges[index] : NULL;
}

bool code_map_knows(const struct code_map *map, uint64_t address)
{
    return find(map, address);
}

bool code_map_is_outdated_at(const struct code_map *map, uint32_t tid, uint64_t address)
{
    const struct range *range = find(map, address);
    if (!range || !range->path_hash)
        return false;
    char entry[96];
    char target[PATH_MAX];
    g_snprintf(entry, sizeof(entry), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, range->start,
               range->end);
    ssize_t size = readlink(entry, target, sizeof(target) - 1);
    if (size < 0)
        return errno == ENOENT;
    target[size] = 0;
    return (g_str_hash(target) | 1) != range->path_hash;
}
