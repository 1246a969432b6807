/*
 * The memory of a target. It changes while it is read, and the target may have put anything there.
 * So every walk through it needs a bound, and every number from it a check.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct memory {
    /* How many bytes it could read. Each call is a system call, of about a microsecond. */
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
};

/* All or nothing. */
bool memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size);

/* An unsigned number of up to 8 bytes, or 0 if it cannot be read. */
uint64_t memory_number(const struct memory *memory, uint64_t address, size_t size);

static inline uint64_t memory_word(const struct memory *memory, uint64_t address)
{
    return memory_number(memory, address, sizeof(uint64_t));
}

/* `length` characters of 1 (Latin-1), 2 (UTF-16) or 4 bytes each, as UTF-8. NULL if unreadable. */
char *memory_text(const struct memory *memory, uint64_t address, size_t length, size_t width);

/* A longer text is cut. */
#define MEMORY_MOST_CHARACTERS 1024
