/*
 * Hands a recording to a helper process while it runs, as one small trace after another.
 *
 * Each such part ends with all totals. Only the first describes the recording, so the helper needs
 * a ledger. The recorder never waits for it: while the helper is behind, the part at hand grows.
 */
#pragma once

#include "profiler/trace/etl_writer.h"

/* What comes with each part. */
struct part_note {
    struct etl_writer_options options;
    uint64_t end_ticks;
    bool ends_window;
    bool is_named; /* with it, all names for the earlier parts have been written */
    bool is_last;
};

struct part_pace {
    uint64_t part_ns;
    uint64_t window_ns;   /* 0: there are no windows, and every part should come with its names */
    uint64_t duration_ns; /* of the recording; 0 if that is not known */
    uint64_t saved_ns;    /* without windows, the stretch that the helper may save */
};

typedef struct part_feed PartFeed;

/* The socket stays the caller's. */
PartFeed *part_feed_new(int socket, struct part_pace pace);
void part_feed_free(PartFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PartFeed, part_feed_free)

/* How long the traces are that the helper makes. */
uint64_t part_feed_stretch_ns(const PartFeed *feed);

/* The file in which the writer starts. Parts and windows count from `now`. */
int part_feed_begin(PartFeed *feed, uint64_t now);

/* Takes note of a part_feed_ask(). */
void part_feed_listen(PartFeed *feed);

/* Whether the helper is waiting for names, which should then be hurried. */
bool part_feed_wants_names(const PartFeed *feed, uint64_t now);

/* Whether it is time for the totals, and then for part_feed_turn(). */
bool part_feed_is_due(const PartFeed *feed, uint64_t now, bool is_named);

/* Whether a trace can end with the part at hand, which must then tell of every open wait. */
bool part_feed_ends_stretch(const PartFeed *feed, uint64_t now);

/* How long that question may be put off. */
int part_feed_patience_ms(const PartFeed *feed, uint64_t now);

/* Sends the part, and moves the writer to a new file. The last one waits for the helper. */
void part_feed_turn(PartFeed *feed, EtlWriter *writer, uint64_t now, bool is_named, bool is_last);

/* Whether the helper has ended, so that recording is of no more use. */
bool part_feed_is_closed(const PartFeed *feed);

/* For the helper of a feed without windows: asks for a part as soon as the names are in. */
void part_feed_ask(int socket);

/* For the helper: waits for the next part, and gives its descriptor. -1 if none will come. */
int part_feed_receive(int socket, struct part_note *note);
