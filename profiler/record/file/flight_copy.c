#include "profiler/record/file/flight_copy.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/system/packet.h"
#include "profiler/trace/etl_writer.h"

#define SHORTEST_TERM_NS (2000 * MS)

/* A child with its file. It gets a packet for each part, and sends one when it has caught up. */
struct scribe {
    pid_t pid; /* 0 if there is none */
    int socket;
    uint64_t next_part;
};

struct flight_copy {
    Flight *flight;
    struct etl_writer_options options;
    TraceFile *file;
    uint64_t term_ns, most_bytes;
    struct scribe present, next;
    uint64_t last_start;
    uint64_t first_size; /* of the present file */
};

FlightCopy *flight_copy_new(Flight *flight, struct etl_writer_options options, TraceFile *file,
                            uint64_t keep_ns, uint64_t most_bytes)
{
    FlightCopy *copy = g_new(FlightCopy, 1);
    *copy = (FlightCopy){flight, options, file, MAX(keep_ns, SHORTEST_TERM_NS), most_bytes};
    return copy;
}

static void dismiss(struct scribe *scribe)
{
    if (!scribe->pid)
        return;
    kill(scribe->pid, SIGKILL);
    waitpid(scribe->pid, NULL, 0);
    close(scribe->socket);
    scribe->pid = 0;
}

void flight_copy_free(FlightCopy *copy)
{
    dismiss(&copy->present);
    dismiss(&copy->next);
    g_free(copy);
}

static G_GNUC_NORETURN void run_scribe(FlightCopy *copy, int socket, int fd)
{
    /* It outlasts the recorder by a moment, and must hold nothing of the target's. */
    prctl(PR_SET_NAME, "truecycle-keep");
    setpgid(0, 0);
    dup2(socket, STDIN_FILENO);
    dup2(fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO);

    EtlWriter *writer = flight_write(copy->flight, STDOUT_FILENO, copy->options, NULL);
    bool is_well = writer && packet_send(STDIN_FILENO, "", 1, NULL, 0);
    for (int part; is_well && packet_receive(STDIN_FILENO, &(char){0}, 1, &part, 1);)
        is_well = flight_append(copy->flight, part, writer, NULL) && etl_writer_flush(writer, NULL);
    trace_file_drop_draft(copy->file, STDOUT_FILENO);
    _exit(0);
}

static void start_next(FlightCopy *copy)
{
    int sockets[2];
    int fd = trace_file_redraft(copy->file);
    if (fd < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        run_scribe(copy, sockets[1], fd);
    close(sockets[1]);
    if (pid < 0)
        close(sockets[0]);
    else
        copy->next = (struct scribe){pid, sockets[0], flight_part_count(copy->flight)};
}

/* One that has fallen too far behind, or has failed, is dismissed. */
static void feed(FlightCopy *copy, struct scribe *scribe)
{
    while (scribe->pid && scribe->next_part < flight_part_count(copy->flight)) {
        int part = flight_open_part(copy->flight, scribe->next_part);
        bool is_sent = part >= 0 && packet_send(scribe->socket, "", 1, &part, 1);
        bool is_busy = part >= 0 && !is_sent && errno == EAGAIN;
        close(part);
        if (is_busy)
            return;
        if (!is_sent)
            dismiss(scribe);
        scribe->next_part++;
    }
}

void flight_copy_update(FlightCopy *copy, uint64_t now)
{
    feed(copy, &copy->present);
    feed(copy, &copy->next);
    if (copy->next.pid && recv(copy->next.socket, &(char){0}, 1, MSG_DONTWAIT) == 1) {
        trace_file_publish(copy->file, NULL);
        dismiss(&copy->present);
        copy->present = copy->next;
        copy->next.pid = 0;
        copy->first_size = trace_file_size(copy->file);
    }
    /* After a failure, as on a full disk, the next try comes after the shortest term. */
    uint64_t term = copy->present.pid ? copy->term_ns : SHORTEST_TERM_NS;
    bool is_large =
        copy->present.pid && trace_file_size(copy->file) > copy->first_size + copy->most_bytes;
    if (!copy->next.pid && (now >= copy->last_start + term || is_large)) {
        copy->last_start = now;
        start_next(copy);
    }
}
