#include "profiler/naming/namer_helper.h"

#include <errno.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "profiler/naming/hot_code.h"
#include "profiler/naming/jit_names.h"
#include "profiler/naming/kernel_images.h"
#include "profiler/system/packet.h"
#include "symbolize/symbolizer.h"

enum {
    SOCKET_FD = 3,
    NICENESS = 10, /* the command and the recorder come first */
};

struct request {
    uint32_t module;
    uint32_t count;
    bool is_generated, is_kernel, has_bias;
    bool is_shelved; /* descriptors are scarce, so it is not kept open */
    struct hot_code_stretch stretch;
    uint64_t bias;
    uint64_t until[JIT_MOST_FILES];
    char path[PATH_MAX];
    uint64_t offsets[NAMER_BATCH];
};

G_STATIC_ASSERT((int)JIT_MOST_FILES <= (int)PACKET_MOST_FDS);

bool namer_helper_ask(int socket, const struct module *module, struct hot_code_stretch stretch,
                      const uint64_t *offsets, size_t count)
{
    struct request request = {.module = module->id,
                              .count = (uint32_t)count,
                              .is_generated = module->jit != NULL,
                              .is_kernel = module->kind == FRAME_KERNEL,
                              .has_bias = module->has_bias,
                              .is_shelved = module->shelved != NULL,
                              .stretch = stretch,
                              .bias = module->bias};
    g_strlcpy(request.path, module->path, sizeof(request.path));
    for (size_t i = 0; i < count; i++)
        request.offsets[i] = offsets[i];

    int fds[JIT_MOST_FILES] = {-1, module->root_fd};
    if (module->jit)
        return packet_send(socket, &request, sizeof(request), fds,
                           jit_file_descriptors(module->jit, fds, request.until));
    if (module->fd < 0 && !module->shelved)
        return packet_send(socket, &request, sizeof(request), NULL, 0);
    fds[0] = module_reopen(module);
    if (fds[0] < 0)
        return false;
    bool is_sent =
        packet_send(socket, &request, sizeof(request), fds, module->root_fd >= 0 ? 2 : 1);
    close(fds[0]);
    return is_sent;
}

void namer_helper_forget(int socket, GArray *released)
{
    if (released->len == 0)
        return;
    struct request request = {.count = MIN(released->len, NAMER_BATCH)};
    for (size_t i = 0; i < request.count; i++)
        request.offsets[i] = g_array_index(released, uint32_t, i);
    if (packet_send(socket, &request, sizeof(request), NULL, 0))
        g_array_remove_range(released, 0, request.count);
}

static void send_packed(const GByteArray *record)
{
    send(SOCKET_FD, record->data, record->len, MSG_NOSIGNAL);
}

static void send_record(void *scratch, const struct meta *meta)
{
    meta_pack(meta, scratch);
    send_packed(scratch);
}

static bool send_progress(uint64_t bytes)
{
    send(SOCKET_FD, &bytes, sizeof(bytes), MSG_NOSIGNAL);
    sigset_t pending;
    return sigpending(&pending) == 0 && !sigismember(&pending, NAMER_SKIP_DOWNLOADS);
}

/* Has one of the first two. */
struct known_module {
    Symbolizer *symbolizer;
    JitNames *generated;
    GHashTable *string_ids;
    HotCode *hot_code; /* with a symbolizer */
};

static void known_module_free(void *data)
{
    struct known_module *known = data;
    g_clear_pointer(&known->hot_code, hot_code_free);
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
    struct hot_code_totals hot_totals;
    KernelImages *kernel_images; /* NULL until the kernel is asked about */
};

static Symbolizer *open_symbolizer(struct helper *helper, const struct request *request,
                                   const int fds[2])
{
    g_autofree char *root = fds[1] >= 0 ? g_strdup_printf("/proc/self/fd/%d", fds[1]) : NULL;
    bool is_kernel = request->is_kernel;
    g_autofree char *kallsyms = fds[0] >= 0 ? g_strdup_printf("/proc/self/fd/%d", fds[0]) : NULL;
    int fd = is_kernel ? -1 : dup(fds[0]);
    Symbolizer *symbolizer =
        is_kernel
            ? symbolizer_open_kernel(kallsyms ? kallsyms : "/proc/kallsyms", KERNEL_BASE)
            : symbolizer_open_elf(&(struct elf_source){fd, request->path, root, helper->debuginfod,
                                                       request->has_bias, request->bias});
    if (request->module == KERNEL_MODULE_ID)
        helper->kernel_images = kernel_images_new(symbolizer_kernel_parts(symbolizer), send_packed);
    const struct symbol_origin *origin = symbolizer_origin(symbolizer);
    bool is_short_of_descriptors =
        !is_kernel && (fd < 0 || strstr(origin->tried, g_strerror(EMFILE)));
    const char *file =
        origin->file + (root && g_str_has_prefix(origin->file, root) ? strlen(root) : 0);
    if (is_kernel && kallsyms)
        file = "kallsyms of the same build";
    send_record(
        helper->scratch,
        &(struct meta){META_NAMING,
                       .naming = {request->module, origin->source, file,
                                  is_short_of_descriptors ? OUT_OF_DESCRIPTORS : origin->problem,
                                  origin->tried, origin->has_bias, origin->bias}});
    return symbolizer;
}

static void answer(struct helper *helper, struct request *request, const int fds[JIT_MOST_FILES])
{
    struct known_module *known =
        g_hash_table_lookup(helper->modules, GUINT_TO_POINTER(request->module));
    if (!known) {
        known = g_new0(struct known_module, 1);
        known->string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        if (request->is_generated)
            known->generated = jit_names_new();
        else
            known->symbolizer = open_symbolizer(helper, request, fds);
        if (known->symbolizer)
            known->hot_code = hot_code_new(
                &(struct hot_code_module){request->module, known->symbolizer, known->string_ids,
                                          helper->records, &helper->hot_totals});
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
        for (size_t i = 0; request->module == KERNEL_MODULE_ID && i < request->count; i++)
            kernel_images_cover(helper->kernel_images, KERNEL_BASE + request->offsets[i]);
        hot_code_enter(&helper->hot_totals, request->stretch);
        size_t count = hot_code_take_news(known->hot_code, request->offsets, request->count);
        name_records_emit(helper->records, known->symbolizer, known->string_ids, request->module,
                          request->offsets, count);
        hot_code_emit(known->hot_code);
    }
}

/* Lets go of the trace, the events and the user's pipes, and stays clear of Ctrl-C. */
static void detach(int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "truecycle-names");
    setpgid(0, 0);
    sigset_t only_looked_for;
    sigemptyset(&only_looked_for);
    sigaddset(&only_looked_for, NAMER_SKIP_DOWNLOADS);
    sigprocmask(SIG_BLOCK, &only_looked_for, NULL);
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
    for (int fds[JIT_MOST_FILES];
         packet_receive(SOCKET_FD, &request, sizeof(request), fds, G_N_ELEMENTS(fds));) {
        for (size_t i = 0; !request.module && i < request.count; i++)
            g_hash_table_remove(helper.modules, GSIZE_TO_POINTER(request.offsets[i]));
        if (!request.module)
            continue;
        answer(&helper, &request, fds);
        if (request.is_shelved)
            g_hash_table_remove(helper.modules, GUINT_TO_POINTER(request.module));
        for (size_t i = 0; i < G_N_ELEMENTS(fds) && fds[i] >= 0; i++)
            close(fds[i]);
        send(SOCKET_FD, "", 1, MSG_NOSIGNAL);
    }
    _exit(0);
}
