#include "profiler/system/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/system/loaded_file.h"
#include "profiler/system/proc.h"
#include "profiler/trace/meta.h"
#include "symbolize/elf_file.h"

int mapped_file_open_own_vdso(void)
{
    const Elf64_Ehdr *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return -1;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    if (write(fd, header, size) == (ssize_t)size)
        return fd;
    close(fd);
    return -1;
}

/* Only the inode is compared: overlayfs and btrfs report another device to stat(). */
static int open_if_same(const char *path, const struct event_mapping *mmap)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    g_autofree char *build_id = elf_build_id_to_hex(mmap->build_id, mmap->build_id_size);
    if (fd < 0 || (*build_id ? elf_has_build_id(fd, build_id) : status.st_ino == mmap->inode))
        return fd;
    close(fd);
    errno = ENOENT;
    return -1;
}

static int rebuild_if_same(uint32_t pid, const struct event_mapping *mmap)
{
    int fd = loaded_file_rebuild(pid, mmap);
    g_autofree char *build_id = elf_build_id_to_hex(mmap->build_id, mmap->build_id_size);
    if (fd < 0 || !*build_id || elf_has_build_id(fd, build_id))
        return fd;
    close(fd);
    return -1;
}

int mapped_file_open(uint32_t pid, const struct event_mapping *mmap, const char **problem)
{
    *problem = "code that the kernel supplies";
    if (g_str_equal(mmap->path, "[vdso]"))
        return mmap->start > UINT32_MAX ? mapped_file_open_own_vdso()
                                        : loaded_file_copy(proc_living_thread(pid), mmap);
    if (mmap->path[0] != '/' || mmap->path[1] == '/')
        return -1;

    pid = proc_living_thread(pid);
    g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", pid, mmap->path);
    g_autofree char *its_program = g_strdup_printf("/proc/%u/exe", pid);
    g_autofree char *its_mapping = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
                                                   mmap->start, mmap->start + mmap->size);
    const char *const candidates[] = {mmap->path, in_its_root, its_program, its_mapping};

    *problem = "the file was deleted or replaced before it could be opened";
    elf_version(EV_CURRENT);
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        errno = 0;
        int fd = open_if_same(candidates[i], mmap);
        if (fd >= 0)
            return fd;
        if (errno == EMFILE || errno == ENFILE)
            *problem = OUT_OF_DESCRIPTORS;
        else if (i == 0 && errno == EACCES)
            *problem = "the recorder may not read the file";
    }
    return g_str_equal(*problem, OUT_OF_DESCRIPTORS) ? -1 : rebuild_if_same(pid, mmap);
}
