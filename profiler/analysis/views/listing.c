#include "profiler/analysis/views/listing.h"

#include "base/bisect.h"

enum {
    LONGEST_LOOP = 4096,  /* instructions */
    MOST_BYTES = 1 << 20, /* the recorder keeps no larger function */
};

static const struct machine_code *piece_at(const Profile *profile, guint index)
{
    return &g_array_index(profile->code.machine_code, struct machine_code, index);
}

static struct listed *listed_at(const GArray *listing, size_t index)
{
    return &g_array_index(listing, struct listed, index);
}

const struct machine_code *listing_find(const Profile *profile, uint32_t module, uint64_t offset)
{
    for (guint i = 0; i < profile->code.machine_code->len; i++) {
        const struct machine_code *piece = piece_at(profile, i);
        if (piece->module == module && offset - piece->offset < g_bytes_get_size(piece->bytes))
            return piece;
    }
    return NULL;
}

/* The last that starts at or before that place. */
static struct code_note note_at(const GArray *notes, uint64_t place)
{
    size_t count = BISECT(i, notes->len, g_array_index(notes, struct code_note, i).place <= place);
    return count ? g_array_index(notes, struct code_note, count - 1) : (struct code_note){0};
}

static void add_piece(GArray *listing, const struct machine_code *piece)
{
    const struct disassembled *last =
        listing->len ? &listed_at(listing, listing->len - 1)->code : NULL;
    uint64_t end = last ? last->address + last->size : piece->function_address;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(piece->bytes, &size);
    g_autoptr(GArray) all = disassembly_of(piece->machine, piece->address, bytes, size);
    /* A file that was mapped again later has its code kept again. */
    for (guint i = 0; all && piece->address >= end && i < all->len; i++) {
        const struct disassembled *code = &g_array_index(all, struct disassembled, i);
        uint64_t place = code->address - piece->address;
        struct code_note call = note_at(piece->callees, place);
        (void)PROFILE_ADD(listing, (struct listed){*code, piece->offset + place,
                                                   note_at(piece->lines, place),
                                                   call.place == place ? call.function : NULL,
                                                   .follows_gap = i == 0 && piece->address > end});
    }
}

/* The length of the listing if no instruction starts there. */
static size_t index_of(const GArray *listing, uint64_t address)
{
    size_t index = BISECT(i, listing->len, listed_at(listing, i)->code.address < address);
    return index < listing->len && listed_at(listing, index)->code.address == address
               ? index
               : listing->len;
}

/* Compilers put rare paths at the end, from where they jump back. That alone is no loop. */
static bool leads_down_to(const GArray *listing, size_t first, size_t last)
{
    g_autofree bool *is_reached = g_new0(bool, last - first + 1);
    is_reached[0] = true;
    for (size_t i = first; i < last; i++) {
        const struct disassembled *code = &listed_at(listing, i)->code;
        if (!is_reached[i - first] || code->course == COURSE_END)
            continue;
        if (code->course == COURSE_JUMP && !code->target) /* a switch */
            return true;
        is_reached[i - first + 1] |= code->course != COURSE_JUMP;
        size_t target = code->course == COURSE_CALL ? 0 : index_of(listing, code->target);
        if (target > i && target <= last)
            is_reached[target - first] = true;
    }
    return is_reached[last - first];
}

/* Of several ways back to one instruction, the last ends its loop. */
static void mark_loops(GArray *listing)
{
    for (size_t last = listing->len; last-- > 0;) {
        const struct disassembled *code = &listed_at(listing, last)->code;
        size_t first = index_of(listing, code->target);
        if (code->course == COURSE_CALL || !code->target || first == listing->len)
            continue;
        listed_at(listing, first)->is_target = true;
        if (first > last || last - first > LONGEST_LOOP || listed_at(listing, first)->starts_loop ||
            !leads_down_to(listing, first, last))
            continue;
        listed_at(listing, first)->starts_loop = listed_at(listing, last)->ends_loop = true;
        for (size_t i = first; i <= last; i++)
            listed_at(listing, i)->loop_depth++;
    }
}

static int lowest_first(const void *left, const void *right)
{
    uint64_t a = (*(const struct machine_code *const *)left)->address;
    uint64_t b = (*(const struct machine_code *const *)right)->address;
    return (a > b) - (a < b);
}

GArray *listing_of(const Profile *profile, const struct machine_code *piece)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    for (guint i = 0; i < profile->code.machine_code->len; i++)
        if (piece_at(profile, i)->module == piece->module &&
            piece_at(profile, i)->function_address == piece->function_address)
            g_ptr_array_add(pieces, (void *)piece_at(profile, i));
    g_ptr_array_sort(pieces, lowest_first);

    GArray *listing = g_array_new(false, false, sizeof(struct listed));
    for (size_t i = 0, bytes = 0; i < pieces->len && bytes < MOST_BYTES; i++) {
        const struct machine_code *next = pieces->pdata[i];
        add_piece(listing, next);
        bytes += g_bytes_get_size(next->bytes);
    }
    mark_loops(listing);
    return listing;
}
