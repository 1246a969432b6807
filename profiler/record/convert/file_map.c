#include "profiler/record/convert/file_map.h"

struct entry {
    uint64_t start, end, file_offset;
    char *path; /* a GRefString; NULL where anonymous memory hides a file */
};

/* Oldest first. An entry goes once a later one covers it. */
struct file_map {
    GArray *entries;
};

static void entry_clear(void *data)
{
    g_clear_pointer(&((struct entry *)data)->path, g_ref_string_release);
}

static struct entry *entry_at(const FileMap *map, guint index)
{
    return &g_array_index(map->entries, struct entry, index);
}

FileMap *file_map_new(const FileMap *parent)
{
    FileMap *map = g_new(FileMap, 1);
    map->entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(map->entries, entry_clear);
    for (guint i = 0; parent && i < parent->entries->len; i++) {
        g_array_append_vals(map->entries, entry_at(parent, i), 1);
        if (entry_at(map, i)->path)
            g_ref_string_acquire(entry_at(map, i)->path);
    }
    return map;
}

void file_map_free(FileMap *map)
{
    g_array_unref(map->entries);
    g_free(map);
}

void file_map_add(FileMap *map, const struct event_mapping *mmap)
{
    struct entry added = {mmap->start, mmap->start + mmap->size, mmap->file_offset};
    bool hides_file = false;
    for (guint i = map->entries->len; i-- > 0;) {
        const struct entry *old = entry_at(map, i);
        if (old->start >= added.start && old->end <= added.end)
            g_array_remove_index(map->entries, i);
        else
            hides_file |= old->path && old->start < added.end && old->end > added.start;
    }
    if (mmap->path[0] == '/' && mmap->path[1] != '/')
        added.path = g_ref_string_new_intern(mmap->path);
    if (added.path || hides_file)
        g_array_append_val(map->entries, added);
}

const char *file_map_find(const FileMap *map, uint64_t address, uint64_t *file_offset)
{
    for (guint i = map->entries->len; i-- > 0;) {
        const struct entry *entry = entry_at(map, i);
        if (address >= entry->start && address < entry->end) {
            *file_offset = address - entry->start + entry->file_offset;
            return entry->path;
        }
    }
    return NULL;
}
