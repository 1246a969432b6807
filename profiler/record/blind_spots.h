/*
 * The target's work that the counters do not see, for `record` and `stat` alike.
 *
 * The kernel takes its events off a process that runs a set-uid or unreadable program, or one with
 * file capabilities. In the records, that is an exec and then an exit with no mapping in between.
 * Such a process is "hidden". Its time is what the family was charged beyond the task clock.
 * A source that stops threads knows by itself whom it had to leave alone.
 *
 * The others are the descendants that --no-children leaves out, and those that outlive a command.
 * A cgroup and the whole system have no blind spots.
 */
#pragma once

#include "pmu/target.h"
#include "profiler/record/source/event_source.h"
#include "profiler/record/target/launch.h"

typedef struct blind_spots BlindSpots;

/* Call once the counters run. `pids` are the target's processes, if it has run before. */
BlindSpots *blind_spots_new(EtlWriter *writer, EventSource *source, const struct pmu_target *target,
                            const GArray *pids);
void blind_spots_free(BlindSpots *spots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlindSpots, blind_spots_free)

void blind_spots_apply(BlindSpots *spots, const struct task_event *event);

/* Keeps up with hidden processes, whose time can vanish with them. */
void blind_spots_poll(BlindSpots *spots, uint64_t now);

/* How long that may be put off. */
int blind_spots_patience_ms(const BlindSpots *spots);

/* Writes the hidden time since the last call, and returns all of it so far. */
uint64_t blind_spots_write(BlindSpots *spots);

/*
 * Call after the last record. `exit` is NULL unless the target was a command and has ended. Returns
 * how many processes outlived it.
 */
unsigned blind_spots_finish(BlindSpots *spots, const struct command_exit *exit);
