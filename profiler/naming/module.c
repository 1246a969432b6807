#include "profiler/naming/module.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/globs.h"
#include "profiler/system/proc.h"
#include "symbolize/debug_file.h"

struct module *module_new(enum frame_kind kind, const char *path, const char *build_id)
{
    struct module *module = g_new(struct module, 1);
    *module = (struct module){.kind = kind,
                              .path = g_strdup(path),
                              .build_id = g_strdup(build_id),
                              .fd = -1,
                              .original_fd = -1,
                              .root_fd = -1,
                              .mounts_fd = -1};
    return module;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void close_file(struct module *module)
{
    g_clear_pointer(&module->image, unwind_image_free);
    elf_end(g_steal_pointer(&module->elf));
    if (module_is_copy(module))
        close_if_open(&module->original_fd);
    close_if_open(&module->fd);
}

void module_free(struct module *module)
{
    close_file(module);
    g_clear_pointer(&module->shelved, g_bytes_unref);
    close_if_open(&module->root_fd);
    close_if_open(&module->mounts_fd);
    g_clear_pointer(&module->jit, jit_file_free);
    g_free(module->path);
    g_free(module->build_id);
    g_free(module);
}

static void find_data(struct module *module)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            module->code_bias = segment.p_vaddr - segment.p_offset;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_W) {
            module->data_start = module->data_end ? module->data_start : segment.p_vaddr;
            module->data_end = segment.p_vaddr + segment.p_memsz;
        }
    }
}

void module_take_root(struct module *module, uint32_t pid)
{
    close_if_open(&module->root_fd);
    close_if_open(&module->mounts_fd);
    module->root_pid = pid;
    module->root_fd = proc_open_foreign_root(pid);
    if (module->root_fd >= 0)
        module->mounts_fd = proc_open_mount_namespace(pid);
}

static uint64_t mount_of(int fd, const char *path)
{
    struct statx status = {0};
    statx(fd, path, AT_EMPTY_PATH, STATX_MNT_ID, &status);
    return status.stx_mnt_id;
}

static GBytes *read_debug_frame(void *context, size_t most_bytes)
{
    const struct module *module = context;
    g_autofree char *root =
        module->root_fd >= 0 ? g_strdup_printf("/proc/self/fd/%d", module->root_fd) : NULL;
    g_autoptr(GString) tried = g_string_new(NULL);
    g_autoptr(ElfFile) file =
        debug_file_find(&(ElfFile){module->fd, module->path, module->elf},
                        &(struct debug_search){root, .tried = tried, .must_not_map = true});
    g_autoptr(GBytes) frames = file ? sections_read(file->elf, ".debug_frame", most_bytes) : NULL;
    return frames ? g_bytes_new(g_bytes_get_data(frames, NULL), g_bytes_get_size(frames)) : NULL;
}

static void take_original(struct module *module, int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    module->original_fd = fd;
    module->modified = status.st_mtim;
    module->size = status.st_size;
    module->is_on_root_mount = mount_of(fd, "") == mount_of(AT_FDCWD, "/");
}

void module_take_container(struct module *module, int fd, uint64_t start)
{
    take_original(module, fd);
    module->start_in_original = start;
}

void module_place_debug_file(struct module *module, uint64_t code_offset, uint64_t code_size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        /* Its offsets are lost, but a mapping of the whole segment starts at that one's page. */
        for (uint64_t page = 4096; segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
                                   page <= 65536 && !module->has_bias;
             page *= 4) {
            uint64_t start = segment.p_vaddr & -page;
            module->has_bias =
                ((segment.p_vaddr + segment.p_memsz - start + page - 1) & -page) == code_size;
            module->bias = module->code_bias = start - code_offset;
        }
    }
    g_clear_pointer(&module->image, unwind_image_free);
    if (!module->has_bias)
        close_file(module);
}

bool module_has_offset(const struct module *module, uint64_t file_offset)
{
    if (module->has_bias)
        return true;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD &&
            file_offset - module->start_in_original < segment.p_offset + segment.p_filesz &&
            segment.p_flags & PF_X)
            return true;
    return false;
}

void module_take_file(struct module *module, int fd)
{
    static const char *const c_libraries[] = {"libc.so*", "libc-*", "libpthread*", "ld-musl-*",
                                              NULL};
    module->fd = fd;
    take_original(module, fd);

    /* Read, not mapped: a mapped file that someone truncates would kill the recorder. */
    module->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!module->elf)
        return;
    char *own_build_id = *module->build_id ? NULL : elf_build_id(module->elf);
    if (own_build_id) {
        g_free(module->build_id);
        module->build_id = own_build_id;
    }
    g_autofree char *name = g_path_get_basename(module->path);
    module->image = unwind_image_new(
        &(struct unwind_file){module->elf, fd, g_str_has_prefix(name, "ld-"),
                              globs_match(name, c_libraries), read_debug_frame, module});
    find_data(module);
}

bool module_copy_file(struct module *module, bool keep_original)
{
    module->was_deleted = module_is_deleted(module);
    int copy = memfd_create("module", MFD_CLOEXEC);
    int original = keep_original ? fcntl(module->fd, F_DUPFD_CLOEXEC, 0) : -1;
    /* The copy takes the file's number, which libelf and the unwinder know. */
    bool is_copied =
        copy >= 0 && (original >= 0 || !keep_original) &&
        sendfile(copy, module->fd, &(off_t){0}, (size_t)module->size) == module->size &&
        !module_was_rewritten(module) && dup3(copy, module->fd, O_CLOEXEC) >= 0;
    close_if_open(&copy);
    if (is_copied)
        module->original_fd = original;
    else
        close_if_open(&original);
    return is_copied;
}

void module_shelve(struct module *module)
{
    g_autoptr(GMappedFile) contents = g_mapped_file_new_from_fd(module->fd, false, NULL);
    if (!contents)
        return;
    module->shelved = g_mapped_file_get_bytes(contents);
    close_file(module);
}

int module_reopen(const struct module *module)
{
    if (!module->shelved)
        return fcntl(module->fd, F_DUPFD_CLOEXEC, 0);
    size_t size;
    const void *contents = g_bytes_get_data(module->shelved, &size);
    int fd = memfd_create("module", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, contents, size) != (ssize_t)size)
        close_if_open(&fd);
    return fd;
}

void module_follow_root(struct module *module, uint32_t pid)
{
    if (module->root_fd >= 0 && pid != module->root_pid && !proc_exists(module->root_pid) &&
        proc_exists(pid))
        module_take_root(module, pid);
}

const char *module_language(const struct module *module)
{
    GElf_Shdr header;
    if (sections_find(module->elf, ".go.buildinfo", &header))
        return "go";
    char compilers[1024];
    ssize_t size = sections_find(module->elf, ".comment", &header)
                       ? pread(module->fd, compilers, MIN(header.sh_size, sizeof(compilers)),
                               (off_t)header.sh_offset)
                       : 0;
    return size > 0 && memmem(compilers, (size_t)size, "rustc ", strlen("rustc ")) ? "rust" : "";
}

bool module_is_installed(const struct module *module)
{
    return module->path[0] != '/' || g_str_has_prefix(module->path, "/usr/") ||
           g_str_has_prefix(module->path, "/lib");
}

bool module_is_deleted(const struct module *module)
{
    struct stat status;
    return module->was_deleted ||
           (module->path[0] == '/' && fstat(module->original_fd, &status) == 0 &&
            status.st_nlink == 0);
}

bool module_was_rewritten(const struct module *module)
{
    struct stat now;
    if (fstat(module->original_fd, &now) < 0 || (now.st_mtim.tv_sec == module->modified.tv_sec &&
                                                 now.st_mtim.tv_nsec == module->modified.tv_nsec))
        return false;
    return now.st_size != module->size || !elf_has_build_id(module->original_fd, module->build_id);
}

bool module_is_stale(const struct module *module)
{
    return !module->jit && !module_is_copy(module) && module_was_rewritten(module);
}
