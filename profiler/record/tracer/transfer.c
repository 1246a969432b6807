#include "profiler/record/tracer/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "profiler/system/proc.h"

enum {
    MOST_BYTES = 0x7ffff000, /* in one call */
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

/* How a call says what to transfer, in the argument `data`. */
enum form {
    FORM_BUFFER,  /* with its length in the next one */
    FORM_VECTOR,  /* likewise */
    FORM_MESSAGE, /* with flags in the next one */
    FORM_LENGTH,  /* the kernel keeps the position */
};

struct transfer_rule {
    int64_t call, piece_call;
    enum form form;
    unsigned data;
    bool (*would_go_on)(uint32_t tid, const struct system_call *call, uint64_t flags);
    unsigned flags; /* the argument that has them, or 0 */
};

static char *descriptor_path(uint32_t tid, const char *folder, const struct system_call *call)
{
    return g_strdup_printf("/proc/%u/%s/%d", tid, folder, (int)call->arguments[0]);
}

static bool blocks(uint32_t tid, const struct system_call *call, uint64_t flags)
{
    g_autofree char *path = descriptor_path(tid, "fdinfo", call);
    g_autofree char *text = NULL;
    const char *mode = !(flags & MSG_DONTWAIT) && g_file_get_contents(path, &text, NULL, NULL)
                           ? strstr(text, "flags:")
                           : NULL;
    return mode && !(g_ascii_strtoull(mode + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* Only a fatal signal cuts a write to a file. */
static bool is_blocking_stream(uint32_t tid, const struct system_call *call, uint64_t flags)
{
    unsigned type = proc_descriptor_type(tid, call->arguments[0]);
    return (type == S_IFIFO || type == S_IFSOCK || type == S_IFCHR) && blocks(tid, call, flags);
}

static bool is_plain_stream(uint32_t tid, const struct system_call *call, uint64_t flags)
{
    return flags == 0 && is_blocking_stream(tid, call, flags);
}

/* Such as /dev/zero and /dev/urandom. Any other read may be short. */
static bool is_endless(uint32_t tid, const struct system_call *call, uint64_t flags)
{
    g_autofree char *path = descriptor_path(tid, "fd", call);
    const unsigned zero = 5;
    const unsigned urandom = 9;
    struct stat file;
    return stat(path, &file) == 0 && S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR &&
           minor(file.st_rdev) >= zero && minor(file.st_rdev) <= urandom;
}

/* Datagrams must stay apart. */
static bool waits_for_all(uint32_t tid, const struct system_call *call, uint64_t flags)
{
    if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL)
        return false;
    g_autofree char *path = descriptor_path(tid, "fd", call);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
    return (strstr(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM")) &&
           blocks(tid, call, flags);
}

/* Into a pipe, it sends only what fits. */
static bool sends_all(uint32_t tid, const struct system_call *call, uint64_t flags)
{
    unsigned type = proc_descriptor_type(tid, call->arguments[0]);
    return type == S_IFREG || (type == S_IFSOCK && blocks(tid, call, flags));
}

static const struct transfer_rule rules[] = {
    {SYS_write, SYS_write, FORM_BUFFER, 1, is_blocking_stream},
    {SYS_writev, SYS_write, FORM_VECTOR, 1, is_blocking_stream},
    {SYS_pwritev2, SYS_write, FORM_VECTOR, 1, is_plain_stream, 5},
    {SYS_sendto, SYS_sendto, FORM_BUFFER, 1, is_blocking_stream, 3},
    {SYS_sendmsg, SYS_sendto, FORM_MESSAGE, 1, is_blocking_stream, 2},
    {SYS_read, SYS_read, FORM_BUFFER, 1, is_endless},
    {SYS_pread64, SYS_pread64, FORM_BUFFER, 1, is_endless},
    {SYS_readv, SYS_read, FORM_VECTOR, 1, is_endless},
    {SYS_recvfrom, SYS_recvfrom, FORM_BUFFER, 1, waits_for_all, 3},
    {SYS_recvmsg, SYS_recvfrom, FORM_MESSAGE, 1, waits_for_all, 2},
    {SYS_getrandom, SYS_getrandom, FORM_BUFFER, 0},
    {SYS_sendfile, SYS_sendfile, FORM_LENGTH, 3, sends_all},
    {SYS_copy_file_range, SYS_copy_file_range, FORM_LENGTH, 4},
};

/* The rest of the element that holds byte `done`. Its length is 0 if there is none. */
static struct iovec rest_of_vector(uint32_t tid, uint64_t address, uint64_t count, uint64_t done)
{
    struct iovec elements[IOV_MAX];
    size_t size = proc_read_memory(tid, address, elements, MIN(count, IOV_MAX) * sizeof(*elements));
    for (size_t i = 0; i < size / sizeof(*elements); done -= elements[i++].iov_len)
        if (done < elements[i].iov_len)
            return (struct iovec){GSIZE_TO_POINTER((uintptr_t)elements[i].iov_base + done),
                                  elements[i].iov_len - done};
    return (struct iovec){0};
}

static struct iovec next_piece(const struct transfer *transfer)
{
    const uint64_t *data = &transfer->call.arguments[transfer->rule->data];
    uint32_t tid = transfer->origin.tid;
    uint64_t done = transfer->done;
    struct msghdr message = {0};
    switch (transfer->rule->form) {
    case FORM_BUFFER:
        return (struct iovec){GSIZE_TO_POINTER(data[0] + done), data[1] - MIN(done, data[1])};
    case FORM_VECTOR:
        return rest_of_vector(tid, data[0], data[1], done);
    case FORM_MESSAGE:
        proc_read_memory(tid, data[0], &message, sizeof(message));
        return rest_of_vector(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
    default:
        return (struct iovec){NULL, data[0] - MIN(done, data[0])};
    }
}

static uint64_t flags_of(const struct transfer *transfer)
{
    return transfer->rule->flags ? transfer->call.arguments[transfer->rule->flags] : 0;
}

/* A filter that is not ours too may kill the program for a call that it never makes. */
static bool has_own_filter(uint32_t tid)
{
    struct proc_status theirs;
    struct proc_status ours;
    return proc_read_status(tid, &theirs) && proc_read_status((uint32_t)getpid(), &ours) &&
           theirs.seccomp_filters > ours.seccomp_filters;
}

static bool takes_descriptors(const struct transfer *transfer)
{
    struct msghdr message = {0};
    if (transfer->call.number == SYS_recvmsg)
        proc_read_memory(transfer->origin.tid, transfer->call.arguments[1], &message,
                         sizeof(message));
    return message.msg_control;
}

/* The call held on to its files, but each piece looks their numbers up anew. */
static void identify_files(const struct transfer *transfer, uint64_t files[TRANSFER_MOST_FILES][2])
{
    const struct system_call *call = &transfer->call;
    uint64_t descriptors[] = {call->arguments[0],
                              call->arguments[call->number == SYS_sendfile ? 1 : 2]};
    size_t count = call->number == SYS_getrandom ? 0 : transfer->rule->form == FORM_LENGTH ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/%u/fd/%d", transfer->origin.tid, (int)descriptors[i]);
        struct stat file = {0};
        stat(path, &file);
        files[i][0] = file.st_dev;
        files[i][1] = file.st_ino;
    }
}

static bool has_same_files(const struct transfer *transfer)
{
    uint64_t files[TRANSFER_MOST_FILES][2] = {{0}};
    identify_files(transfer, files);
    return memcmp(files, transfer->files, sizeof(files)) == 0;
}

enum transfer_need transfer_begin(struct transfer *transfer, const struct stopped *stopped)
{
    const struct transfer_rule *rule = rules;
    while (rule < rules + G_N_ELEMENTS(rules) && rule->call != stopped->call)
        rule++;
    if (rule == rules + G_N_ELEMENTS(rules) || stopped->result <= 0)
        return TRANSFER_NOT_NEEDED;
    *transfer =
        (struct transfer){*stopped, .rule = rule, rule->piece_call, (uint64_t)stopped->result};
    const struct system_call *call = &transfer->call;
    if (!stopped_call(stopped, &transfer->call) || next_piece(transfer).iov_len == 0)
        return TRANSFER_NOT_NEEDED;
    if (call->lacks_first) {
        /* Nearly all short reads are natural. */
        bool is_natural = rule->would_go_on == is_endless || (rule->would_go_on == waits_for_all &&
                                                              !(flags_of(transfer) & MSG_WAITALL));
        return is_natural ? TRANSFER_NOT_NEEDED : TRANSFER_IMPOSSIBLE;
    }
    if (rule->would_go_on && !rule->would_go_on(stopped->tid, call, flags_of(transfer)))
        return TRANSFER_NOT_NEEDED;

    bool is_filtered = has_own_filter(stopped->tid);
    if (takes_descriptors(transfer) || (is_filtered && rule->piece_call != rule->call))
        return TRANSFER_IMPOSSIBLE;
    if (!is_filtered && rule->piece_call == SYS_write &&
        proc_descriptor_type(stopped->tid, call->arguments[0]) == S_IFSOCK)
        transfer->piece_call = SYS_sendto;
    identify_files(transfer, transfer->files);
    return TRANSFER_NEEDED;
}

static uint64_t length_of_piece(const struct transfer *transfer)
{
    return MIN(next_piece(transfer).iov_len, MOST_BYTES - MIN(transfer->done, MOST_BYTES));
}

bool transfer_next_piece(const struct transfer *transfer)
{
    const struct transfer_rule *rule = transfer->rule;
    uint64_t length = length_of_piece(transfer);
    if (length == 0)
        return false;

    struct system_call call = transfer->call;
    if (transfer->piece_call != rule->call)
        call = (struct system_call){.arguments = {call.arguments[0], [3] = flags_of(transfer)}};
    /* A call that has sent something raises no SIGPIPE. */
    if (transfer->piece_call == SYS_sendto)
        call.arguments[3] |= MSG_NOSIGNAL;
    call.number = transfer->piece_call;
    call.arguments[rule->data] = (uintptr_t)next_piece(transfer).iov_base;
    call.arguments[rule->data + (rule->form != FORM_LENGTH)] = length;
    stopped_make_call(&transfer->origin, stopped_own_call_instruction(&transfer->origin), &call);
    return true;
}

static bool is_signal_due(uint32_t tid)
{
    struct proc_status status;
    return proc_read_status(tid, &status) && status.due_signals;
}

bool transfer_take_result(struct transfer *transfer, int64_t result)
{
    bool is_whole = result == (int64_t)length_of_piece(transfer);
    bool is_interrupted =
        result == -EINTR || (-result >= FIRST_RESTART_CODE && -result <= LAST_RESTART_CODE);
    transfer->done += (uint64_t)MAX(result, 0);
    /* If a signal has cut the piece, its own stop comes before the next, and decides. */
    bool goes_on =
        is_whole || is_interrupted || (result > 0 && is_signal_due(transfer->origin.tid));
    transfer->is_left_cut = result == -ECONNRESET || result == -ETIMEDOUT ||
                            (goes_on && length_of_piece(transfer) > 0 && !has_same_files(transfer));
    return goes_on && !transfer->is_left_cut;
}

void transfer_end(const struct transfer *transfer)
{
    stopped_return(&transfer->origin, (int64_t)transfer->done);
}
