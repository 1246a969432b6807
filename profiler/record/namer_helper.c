#include "profiler/record/namer_helper.h"

#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "profiler/record/name_records.h"
#include "symbolize/symbolizer.h"

enum {
    SOCKET_FD = 3,
    NICENESS = 10, /* the command and the recorder come first */
};

struct request {
    uint32_t module;
    uint32_t count;
    char path[PATH_MAX];
    uint64_t offsets[NAMER_BATCH];
};

union attached_fd {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

bool namer_helper_ask(int socket, const struct module *module, const uint64_t *offsets,
                      size_t count)
{
    struct request request = {.module = module->id, .count = (uint32_t)count};
    g_strlcpy(request.path, module->path, sizeof(request.path));
    for (size_t i = 0; i < count; i++)
        request.offsets[i] = offsets[i];

    struct iovec body = {&request, sizeof(request)};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    union attached_fd attached = {.room = {0}};
    if (module->fd >= 0) {
        attached.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&attached.header), &module->fd, sizeof(int));
        message.msg_control = &attached;
        message.msg_controllen = sizeof(attached);
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static bool receive_request(struct request *request, int *fd)
{
    union attached_fd attached;
    struct iovec body = {request, sizeof(*request)};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = sizeof(attached)};
    if (recvmsg(SOCKET_FD, &message, 0) != sizeof(*request))
        return false;
    *fd = -1;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fd, CMSG_DATA(&attached.header), sizeof(int));
    return true;
}

static void send_record(void *scratch, const struct meta *meta)
{
    GByteArray *record = scratch;
    meta_pack(meta, record);
    send(SOCKET_FD, record->data, record->len, MSG_NOSIGNAL);
}

static Symbolizer *open_symbolizer(const struct request *request, int fd, GByteArray *scratch)
{
    Symbolizer *symbolizer = request->module == KERNEL_MODULE_ID
                                 ? symbolizer_open_kernel("/proc/kallsyms", KERNEL_BASE)
                                 : symbolizer_open_elf(fd, request->path);
    const struct symbol_origin *origin = symbolizer_origin(symbolizer);
    send_record(scratch, &(struct meta){META_NAMING, .naming = {request->module, origin->source,
                                                                origin->file, origin->problem}});
    return symbolizer;
}

/* Lets go of the trace, the events and the user's pipes, and stays clear of Ctrl-C. */
static void detach(int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "truecycle-names");
    setpgid(0, 0);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    dup2(socket, SOCKET_FD);
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    closefrom(SOCKET_FD + 1);
}

void namer_helper_main(int socket, uint32_t generation)
{
    detach(socket);
    GHashTable *symbolizers = g_hash_table_new(NULL, NULL);
    GByteArray *scratch = g_byte_array_new();
    NameRecords *records =
        name_records_new((generation << NAMER_STRING_BITS) + 1, send_record, scratch);

    struct request request;
    for (int fd; receive_request(&request, &fd);) {
        Symbolizer *symbolizer = g_hash_table_lookup(symbolizers, GUINT_TO_POINTER(request.module));
        if (!symbolizer) {
            symbolizer = open_symbolizer(&request, fd, scratch);
            g_hash_table_insert(symbolizers, GUINT_TO_POINTER(request.module), symbolizer);
        } else if (fd >= 0) {
            close(fd);
        }
        name_records_emit(records, symbolizer, request.module, request.offsets, request.count);
        send(SOCKET_FD, "", 1, MSG_NOSIGNAL);
    }
    _exit(0);
}
