#include "profiler/record/windows/part_feed.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/system/packet.h"

#define RETRY_NS (100 * MS)

struct part_feed {
    int socket;
    struct part_pace pace;
    int fd; /* of the part being written */
    uint64_t start, part_due, window_due, retry_due;
    bool owes_names; /* for a window that has ended, or because the helper asked */
};

static int new_file(void)
{
    return memfd_create("part", MFD_CLOEXEC);
}

PartFeed *part_feed_new(int socket, struct part_pace pace)
{
    PartFeed *feed = g_new(PartFeed, 1);
    *feed = (PartFeed){socket, pace, new_file()};
    return feed;
}

void part_feed_free(PartFeed *feed)
{
    close(feed->fd);
    g_free(feed);
}

uint64_t part_feed_stretch_ns(const PartFeed *feed)
{
    return feed->pace.window_ns ? feed->pace.window_ns : feed->pace.saved_ns;
}

/* The last window runs on to the recording's end, rather than leave a sliver behind it. */
static uint64_t next_window_end(const PartFeed *feed, uint64_t now)
{
    uint64_t every = feed->pace.window_ns;
    uint64_t end = every ? ((now - feed->start) / every + 1) * every : 0;
    bool is_last = feed->pace.duration_ns && end + every / 10 > feed->pace.duration_ns;
    return every && !is_last ? feed->start + end : UINT64_MAX;
}

int part_feed_begin(PartFeed *feed, uint64_t now)
{
    feed->start = now;
    feed->part_due = now + feed->pace.part_ns;
    feed->window_due = next_window_end(feed, now);
    return feed->fd;
}

void part_feed_listen(PartFeed *feed)
{
    char request;
    if (!feed->pace.window_ns && recv(feed->socket, &request, 1, MSG_DONTWAIT) > 0)
        feed->owes_names = true;
}

bool part_feed_wants_names(const PartFeed *feed, uint64_t now)
{
    return feed->owes_names || (!feed->pace.window_ns && now >= feed->part_due);
}

/* A window ends on time. Another part waits a little for its names, if it should have them. */
bool part_feed_is_due(const PartFeed *feed, uint64_t now, bool is_named)
{
    uint64_t grace = feed->pace.window_ns ? 0 : feed->pace.part_ns;
    return now >= feed->retry_due && (now >= feed->window_due || now >= feed->part_due + grace ||
                                      (is_named && part_feed_wants_names(feed, now)));
}

bool part_feed_ends_stretch(const PartFeed *feed, uint64_t now)
{
    return !feed->pace.window_ns || now >= feed->window_due;
}

int part_feed_patience_ms(const PartFeed *feed, uint64_t now)
{
    uint64_t due = MAX(feed->window_due, feed->retry_due);
    return (int)MIN((due - MIN(now, due)) / MS + 1, INT_MAX);
}

static bool send_part(const PartFeed *feed, const struct part_note *note)
{
    while (!packet_send(feed->socket, note, sizeof(*note), &feed->fd, 1)) {
        if (!note->is_last || (errno != EAGAIN && errno != ETOOMANYREFS))
            return false;
        g_usleep(RETRY_NS / MICROSECOND);
    }
    return true;
}

void part_feed_turn(PartFeed *feed, EtlWriter *writer, uint64_t now, bool is_named, bool is_last)
{
    etl_writer_flush_all(writer, NULL);
    struct part_note note;
    memset(&note, 0, sizeof(note));
    note.options = *etl_writer_options(writer);
    note.end_ticks = etl_writer_ticks(writer);
    note.ends_window = now >= feed->window_due && !is_last;
    note.is_named = is_named;
    note.is_last = is_last;
    int next = is_last ? -1 : new_file();
    if ((next < 0 && !is_last) || !send_part(feed, &note)) {
        feed->retry_due = now + RETRY_NS;
        close(next);
        return;
    }
    if (is_last)
        return;
    etl_writer_move_to(writer, next);
    close(feed->fd);
    feed->fd = next;
    feed->part_due = now + feed->pace.part_ns;
    feed->owes_names = note.ends_window || (feed->owes_names && !is_named);
    if (note.ends_window)
        feed->window_due = next_window_end(feed, now);
}

bool part_feed_is_closed(const PartFeed *feed)
{
    struct pollfd socket = {feed->socket};
    return poll(&socket, 1, 0) > 0;
}

void part_feed_ask(int socket)
{
    packet_send(socket, "", 1, NULL, 0);
}

int part_feed_receive(int socket, struct part_note *note)
{
    int fd = -1;
    /* A recorder that ends with a request unread causes one reset, ahead of its last parts. */
    for (errno = 0; !packet_receive(socket, note, sizeof(*note), &fd, 1) &&
                    (errno == EINTR || errno == ECONNRESET);)
        errno = 0;
    return fd;
}
