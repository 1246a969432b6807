#include "base/pair_map.h"

#include <glib.h>

struct pair_entry {
    uint64_t wide;
    uint32_t narrow;
    uint32_t value;
};

void pair_map_clear(struct pair_map *map)
{
    g_free(map->entries);
    *map = (struct pair_map){0};
}

static struct pair_entry *probe(const struct pair_map *map, uint64_t wide, uint32_t narrow)
{
    uint64_t hash = (wide * UINT64_C(0x9E3779B97F4A7C15) + narrow) * UINT64_C(0xD6E8FEB86659FD93);
    for (size_t index = hash >> 32;; index++) {
        struct pair_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->value || (entry->wide == wide && entry->narrow == narrow))
            return entry;
    }
}

static void grow(struct pair_map *map)
{
    struct pair_map old = *map;
    map->capacity = MAX(old.capacity * 2, 1024);
    map->entries = g_new0(struct pair_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *probe(map, old.entries[i].wide, old.entries[i].narrow) = old.entries[i];
    g_free(old.entries);
}

uint32_t *pair_map_slot(struct pair_map *map, uint64_t wide, uint32_t narrow)
{
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    struct pair_entry *entry = probe(map, wide, narrow);
    if (!entry->value) {
        *entry = (struct pair_entry){wide, narrow, 0};
        map->count++;
    }
    return &entry->value;
}

uint32_t pair_map_get(const struct pair_map *map, uint64_t wide, uint32_t narrow)
{
    return map->capacity ? probe(map, wide, narrow)->value : 0;
}

uint32_t *pair_map_slot_of_words(struct pair_map *map, const uint64_t *words, size_t count)
{
    uint64_t first = count;
    uint64_t second = 2;
    for (size_t i = 0; i < count; i++) {
        first = (first ^ words[i]) * UINT64_C(0x9E3779B97F4A7C15);
        first ^= first >> 29;
        second = (second + words[i]) * UINT64_C(0xD6E8FEB86659FD93);
        second ^= second >> 32;
    }
    return pair_map_slot(map, first, (uint32_t)second);
}
