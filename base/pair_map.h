/*
 * A map from a pair of numbers to an index other than 0.
 *
 * Loading looks up two such pairs for every new frame of every sample. A GHashTable would need an
 * allocated key for each, which triples the memory of the stack tree.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct pair_map {
    struct pair_entry *entries;
    size_t capacity, count;
};

void pair_map_clear(struct pair_map *map);

/* The pair's value, in place until the next call. If it is 0 the pair is new: set it. */
uint32_t *pair_map_slot(struct pair_map *map, uint64_t wide, uint32_t narrow);

/* 0 if the pair is absent. */
uint32_t pair_map_get(const struct pair_map *map, uint64_t wide, uint32_t narrow);

/*
 * The same as pair_map_slot(), for a key of any length. It is kept as a fingerprint of 96 bits,
 * which two keys do not share by chance.
 */
uint32_t *pair_map_slot_of_words(struct pair_map *map, const uint64_t *words, size_t count);
