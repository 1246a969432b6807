#include "profiler/trace/flight.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/trace/ledger.h"
#include "profiler/trace/meta.h"

enum {
    PARTS = 64, /* so the stretch is at most 1/64 too long */
    SHORTEST_PART_NS = 20 * MS,
    LONGEST_PART_NS = SECOND, /* the most that a copy on disk lags behind */
};

struct part {
    uint64_t bytes, end_ticks;
    uint8_t contents[];
};

struct flight {
    uint64_t keep, most_bytes;
    Ledger *ledger;
    Baseline *base; /* of the trace that is being written */
    GQueue parts;
    uint64_t part_count; /* with those that were dropped */
    int fd;              /* of the part being written */
    uint64_t bytes;
    uint64_t cut_ticks; /* the end of what was dropped, or 0 */
    uint64_t turn_ticks;
    bool leaves_names_out;
};

static int new_file(void)
{
    return memfd_create("flight", MFD_CLOEXEC);
}

Flight *flight_new(uint64_t keep_ns, uint64_t most_bytes)
{
    Flight *flight = g_new(Flight, 1);
    *flight = (Flight){keep_ns, most_bytes, ledger_new(), baseline_new(), .fd = new_file()};
    return flight;
}

void flight_free(Flight *flight)
{
    g_queue_clear_full(&flight->parts, g_free);
    close(flight->fd);
    ledger_free(flight->ledger);
    baseline_free(flight->base);
    g_free(flight);
}

void flight_leave_names_out(Flight *flight)
{
    flight->leaves_names_out = true;
}

static bool is_left_out(const Flight *flight, const Recopy *from)
{
    return flight->leaves_names_out && meta_names_offsets(from->meta);
}

int flight_fd(const Flight *flight)
{
    return flight->fd;
}

bool flight_is_due(const Flight *flight, const EtlWriter *writer, uint64_t now)
{
    return now >= flight->turn_ticks +
                      CLAMP(flight->keep / PARTS, SHORTEST_PART_NS, LONGEST_PART_NS) ||
           etl_writer_size(writer) > flight->most_bytes / PARTS;
}

uint64_t flight_bytes(const Flight *flight)
{
    return flight->bytes;
}

uint64_t flight_cut_ticks(const Flight *flight)
{
    return flight->cut_ticks;
}

uint64_t flight_window_ns(const Flight *flight)
{
    return flight->cut_ticks ? flight->turn_ticks - flight->cut_ticks : 0;
}

static int open_part(const struct part *part)
{
    int fd = new_file();
    if (fd < 0 || write(fd, part->contents, part->bytes) == (ssize_t)part->bytes)
        return fd;
    close(fd);
    return -1;
}

uint64_t flight_part_count(const Flight *flight)
{
    return flight->part_count;
}

int flight_open_part(const Flight *flight, uint64_t number)
{
    const GList *item = flight->parts.tail;
    for (uint64_t age = flight->part_count - 1 - number; item && age > 0; age--)
        item = item->prev;
    return item ? open_part(item->data) : -1;
}

static void drop_oldest(Flight *flight)
{
    struct part *part = g_queue_pop_head(&flight->parts);
    g_autoptr(Recopy) from = recopy_open_fd(open_part(part), NULL);
    while (from && recopy_next(from))
        if (!is_left_out(flight, from))
            ledger_take(flight->ledger, from);
    flight->cut_ticks = part->end_ticks;
    flight->bytes -= part->bytes;
    g_free(part);
}

void flight_add_part(Flight *flight, int fd, uint64_t end_ticks, bool holding)
{
    size_t size = (size_t)MAX(lseek(fd, 0, SEEK_END), 0);
    struct part *part = g_malloc(sizeof(*part) + size);
    part->bytes = (uint64_t)MAX(pread(fd, part->contents, size, 0), 0);
    part->end_ticks = flight->turn_ticks = end_ticks;
    g_queue_push_tail(&flight->parts, part);
    flight->part_count++;
    flight->bytes += part->bytes;
    while (flight->parts.length > 1 &&
           (flight->bytes > flight->most_bytes ||
            (!holding && part->end_ticks - ((struct part *)flight->parts.head->data)->end_ticks >=
                             flight->keep)))
        drop_oldest(flight);
}

void flight_turn(Flight *flight, EtlWriter *writer, bool holding)
{
    etl_writer_flush_all(writer, NULL);
    flight_add_part(flight, flight->fd, etl_writer_ticks(writer), holding);
    close(flight->fd);
    flight->fd = new_file();
    etl_writer_move_to(writer, flight->fd);
}

bool flight_append(Flight *flight, int part_fd, EtlWriter *writer, GError **error)
{
    g_autoptr(Recopy) from = recopy_open_fd(part_fd, error);
    if (!from)
        return false;
    recopy_losses(from, writer);
    while (recopy_next(from))
        if (!is_left_out(flight, from) && !(flight->cut_ticks && meta_is_of_whole_run(from->meta)))
            baseline_pass_on(flight->base, BASELINE_TAKE_OFF, from->record, from->meta, writer);
    return true;
}

EtlWriter *flight_write(Flight *flight, int fd, struct etl_writer_options options, GError **error)
{
    /* The ledger and the Window record take a tick each, just before the cut. */
    uint64_t skipped = flight->cut_ticks ? flight->cut_ticks - ledger_count(flight->ledger) - 1 -
                                               options.start_ticks
                                         : 0;
    options.start_ticks += skipped;
    options.start_unix_ns += skipped;
    g_autoptr(EtlWriter) writer = etl_writer_new(fd, &options, error);
    if (!writer)
        return NULL;
    baseline_free(flight->base);
    flight->base = baseline_copy(ledger_totals(flight->ledger));
    ledger_write(flight->ledger, writer);
    if (flight->cut_ticks)
        meta_write(writer, 0, &(struct meta){META_WINDOW, .window = {flight->keep, skipped}});
    for (const GList *item = flight->parts.head; item; item = item->next)
        if (!flight_append(flight, open_part(item->data), writer, error))
            return NULL;
    return etl_writer_flush(writer, error) ? g_steal_pointer(&writer) : NULL;
}
