/*
 * large_trace linux|windows SAMPLES FILE: a made-up trace of 500 threads, with 65,536 stacks of 32
 * frames. Without records of our own, it is read as one from Windows.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "base/time_units.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/meta.h"

enum {
    CPUS = 16,
    THREADS = 500,
    PID = 1000,
    MODULE = 2,
    DEPTH = 32,
    FORKS = 16, /* the frames nearest the leaf each have two places to be */
    BASE = 0x400000,
    PERIOD_NS = MS,
};

int main(int argc, char **argv)
{
    int fd = argc == 4 ? open(argv[3], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
    g_autoptr(EtlWriter) writer =
        etl_writer_new(fd, &(struct etl_writer_options){.compress = true, .cpu_count = CPUS}, NULL);
    if (!writer)
        return 1;
    bool is_ours = g_str_equal(argv[1], "linux");
    if (is_ours) {
        meta_write(writer, 0, &(struct meta){META_FORMAT, .format = {META_FORMAT_NEWEST}});
        meta_write(writer, 0,
                   &(struct meta){META_RECORDING, .recording = {.kernel_sampled = true}});
    }
    etl_write_collection(writer, ETL_HOOK_COLLECTION_START, 0,
                         &(struct etl_collection){ETL_SOURCE_TIMER, PERIOD_NS / 100, "Timer"});
    etl_write_process(writer, ETL_HOOK_PROCESS_START, 0,
                      &(struct etl_process){.pid = PID, .name = "large", .command_line = ""});
    etl_write_image(writer, ETL_HOOK_IMAGE_LOAD, 0, &(struct etl_image){BASE, BASE, PID, "/large"});
    if (is_ours) {
        meta_write(writer, 0, &(struct meta){META_MODULE, .module = {MODULE, "/large", ""}});
        meta_write(writer, 0, &(struct meta){META_MAPPING, .mapping = {PID, MODULE, BASE, BASE}});
    }
    for (uint32_t i = 0; i < THREADS; i++)
        etl_write_thread(writer, ETL_HOOK_THREAD_START, 0,
                         &(struct etl_thread){PID, PID + i, "worker"});

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t samples = strtoull(argv[2], NULL, 10);
    for (uint64_t i = 0; i < samples; i++) {
        uint32_t path = g_rand_int(random) % (1U << FORKS);
        uint64_t frames[DEPTH];
        for (uint64_t level = 0; level < DEPTH; level++)
            frames[level] = BASE + level * 0x1000 + (uint64_t)(path >> level) % 256 * 16;
        etl_write_sample(writer, (uint32_t)(i % CPUS), (i + CPUS) * PERIOD_NS / CPUS, PID,
                         &(struct etl_sample){frames[0], PID + (uint32_t)(i % THREADS)}, frames,
                         DEPTH);
    }
    return !(is_ours ? meta_write_finished : etl_writer_flush_all)(writer, NULL);
}
