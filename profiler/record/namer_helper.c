#include "profiler/record/namer_helper.h"

#include <limits.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "profiler/record/jit_names.h"
#include "symbolize/symbolizer.h"

enum {
    SOCKET_FD = 3,
    NICENESS = 10, /* the command and the recorder come first */
};

struct request {
    uint32_t module;
    uint32_t count;
    bool is_generated, has_bias;
    uint64_t bias;
    uint64_t until[JIT_MOST_FILES];
    uint32_t forget[16]; /* module ids, or 0 */
    char path[PATH_MAX];
    uint64_t offsets[NAMER_BATCH];
};

union attached_fd {
    struct cmsghdr header;
    char room[CMSG_SPACE(JIT_MOST_FILES * sizeof(int))];
};

bool namer_helper_ask(int socket, const struct module *module, const uint64_t *offsets,
                      size_t count, GArray *released)
{
    struct request request = {.module = module->id,
                              .count = (uint32_t)count,
                              .is_generated = module->jit != NULL,
                              .has_bias = module->has_bias,
                              .bias = module->bias};
    g_strlcpy(request.path, module->path, sizeof(request.path));
    for (size_t i = 0; i < count; i++)
        request.offsets[i] = offsets[i];
    for (size_t i = 0; i < G_N_ELEMENTS(request.forget) && released->len > 0; i++) {
        request.forget[i] = g_array_index(released, uint32_t, 0);
        g_array_remove_index_fast(released, 0);
    }

    struct iovec body = {&request, sizeof(request)};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    union attached_fd attached = {.room = {0}};
    int fds[JIT_MOST_FILES] = {module->fd, module->root_fd};
    size_t fd_count = module->jit
                          ? jit_file_descriptors(module->jit, fds, request.until)
                          : (size_t)(module->fd >= 0) + (module->fd >= 0 && module->root_fd >= 0);
    if (fd_count > 0) {
        size_t size = fd_count * sizeof(int);
        attached.header = (struct cmsghdr){CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&attached.header), fds, size);
        message.msg_control = &attached;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static bool receive_request(struct request *request, int fds[JIT_MOST_FILES])
{
    union attached_fd attached;
    struct iovec body = {request, sizeof(*request)};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = sizeof(attached)};
    if (recvmsg(SOCKET_FD, &message, 0) != sizeof(*request))
        return false;
    memset(fds, -1, JIT_MOST_FILES * sizeof(int));
    if (CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&attached.header), attached.header.cmsg_len - CMSG_LEN(0));
    return true;
}

static void send_record(void *scratch, const struct meta *meta)
{
    GByteArray *record = scratch;
    meta_pack(meta, record);
    send(SOCKET_FD, record->data, record->len, MSG_NOSIGNAL);
}

static void send_progress(uint64_t bytes)
{
    send(SOCKET_FD, &bytes, sizeof(bytes), MSG_NOSIGNAL);
}

/* Has one of the first two. */
struct known_module {
    Symbolizer *symbolizer;
    JitNames *generated;
    GHashTable *string_ids;
};

static void known_module_free(void *data)
{
    struct known_module *known = data;
    g_clear_pointer(&known->symbolizer, symbolizer_free);
    g_clear_pointer(&known->generated, jit_names_free);
    g_hash_table_unref(known->string_ids);
    g_free(known);
}

struct helper {
    GHashTable *modules; /* by id */
    GByteArray *scratch;
    NameRecords *records;
    Debuginfod *debuginfod;
};

static Symbolizer *open_symbolizer(struct helper *helper, const struct request *request,
                                   const int fds[2])
{
    g_autofree char *root = fds[1] >= 0 ? g_strdup_printf("/proc/self/fd/%d", fds[1]) : NULL;
    Symbolizer *symbolizer = request->module == KERNEL_MODULE_ID
                                 ? symbolizer_open_kernel("/proc/kallsyms", KERNEL_BASE)
                                 : symbolizer_open_elf(&(struct elf_source){
                                       dup(fds[0]), request->path, root, helper->debuginfod,
                                       request->has_bias, request->bias});
    const struct symbol_origin *origin = symbolizer_origin(symbolizer);
    const char *file =
        origin->file + (root && g_str_has_prefix(origin->file, root) ? strlen(root) : 0);
    send_record(helper->scratch,
                &(struct meta){META_NAMING,
                               .naming = {request->module, origin->source, file, origin->problem,
                                          origin->tried, origin->has_bias, origin->bias}});
    return symbolizer;
}

static void answer(struct helper *helper, struct request *request, const int fds[JIT_MOST_FILES])
{
    for (size_t i = 0; i < G_N_ELEMENTS(request->forget); i++)
        g_hash_table_remove(helper->modules, GUINT_TO_POINTER(request->forget[i]));
    struct known_module *known =
        g_hash_table_lookup(helper->modules, GUINT_TO_POINTER(request->module));
    if (!known) {
        known = g_new0(struct known_module, 1);
        known->string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        if (request->is_generated)
            known->generated = jit_names_new();
        else
            known->symbolizer = open_symbolizer(helper, request, fds);
        g_hash_table_insert(helper->modules, GUINT_TO_POINTER(request->module), known);
    }
    if (request->is_generated) {
        g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fds[0]);
        g_autofree char *path = g_file_read_link(link, NULL);
        for (size_t i = JIT_MOST_FILES; i-- > 0;)
            if (fds[i] >= 0)
                jit_names_read(known->generated, fds[i], request->until[i]);
        jit_names_emit(known->generated, path, request->module, request->offsets, request->count,
                       send_record, helper->scratch);
    } else {
        name_records_emit(helper->records, known->symbolizer, known->string_ids, request->module,
                          request->offsets, request->count);
    }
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

/*
 * After a fork, a CPU without a hardware access flag faults on each inherited page until the child
 * has used it. The kernel's stack copy would end there whenever we record ourselves, as under -a.
 */
__attribute__((no_sanitize("address"))) static void touch_inherited_stack(void)
{
    const volatile char *top = GSIZE_TO_POINTER(getauxval(AT_RANDOM));
    for (const volatile char *byte = __builtin_frame_address(0); byte < top; byte += 1024)
        (void)*byte;
    (void)*top;
}

void namer_helper_main(int socket, uint32_t generation)
{
    touch_inherited_stack();
    detach(socket);
    struct helper helper = {g_hash_table_new_full(NULL, NULL, NULL, known_module_free),
                            g_byte_array_new(), .debuginfod = debuginfod_new(send_progress)};
    helper.records =
        name_records_new((generation << NAMER_STRING_BITS) + 1, send_record, helper.scratch);

    struct request request;
    for (int fds[JIT_MOST_FILES]; receive_request(&request, fds);) {
        answer(&helper, &request, fds);
        for (size_t i = 0; i < G_N_ELEMENTS(fds) && fds[i] >= 0; i++)
            close(fds[i]);
        send(SOCKET_FD, "", 1, MSG_NOSIGNAL);
    }
    _exit(0);
}
