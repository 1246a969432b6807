#include "profiler/wpt/wpa_tables.h"

static const struct wpa_column sampled[] = {
    {"5b77e48f", "Process", "wpa_process"},
    {"9c1ceec3", "Process Name", "process"},
    {"05100ece", "Thread ID", "tid"},
    {"cb796d44", "Thread Name", "thread"},
    {"3cdbbb36", "Thread Start Module", "start_module"},
    {"d2449267", "Thread Start Function", "start_function"},
    {"842af11e", "Stack", "wpa_stack"},
    {"ccdb05c1", "Module", "module"},
    {"7ad93780", "Function", "function"},
    {"9aa2e00d", "Address", "address"},
    {"fc3b3d26", "Image RVA", "offset"},
    {"13476f4a", "Source File Name", "file"},
    {"fbbedb24", "Source Line Number", "line"},
    {"55d56ebb", "CPU", "cpu"},
    {"d0028ea0", "DPC/ISR", "interrupt"},
    {"0bbf4299", "TimeStamp", "time", 's'},
    {"01a82c2c", "Count", "count"},
    {"e0c6cb9e", "Weight", "weight", 'm'},
    {"63cfb4e2", "Weight (in view)", "weight", 'm'},
    {"f5ebf01b", "% Weight", "share"},
    {0},
};

static const struct wpa_column precise[] = {
    {"b065487c", "New Process", "wpa_process"},
    {"f64abe19", "New Process Name", "process"},
    {"944ed37a", "New Thread Id", "tid"},
    {"cb796d44", "Thread Name", "thread"},
    {"68482a06", "New Thread Stack", "wpa_stack"},
    {"59117e0d", "New Thread Start Module", "start_module"},
    {"b09b3bba", "New Thread Start Function", "start_function"},
    {"a91e1d66", "Readying Process", "wpa_waker"},
    {"5b7c10a2", "Readying Process Name", "waker_process"},
    {"4ce38ba6", "Readying Thread Id", "waker_tid"},
    {"74714606", "Ready Thread Stack", "wpa_waker_stack"},
    {"cecd6383", "Ready Thread In DPC", "woken_in_interrupt"},
    {"71d9a1a9", "Last Switch-Out Time", "left_s", 's'},
    {"7bb1053b", "Ready Time", "ready_s", 's'},
    {"5417f63c", "Switch-In Time", "time", 's'},
    {"b0394c3a", "Next Switch-Out Time", "end_s", 's'},
    {"6d598aa8", "Waits", "blocked_s", 'u'},
    {"906ea81e", "Ready", "runnable_s", 'u'},
    {"17a03387", "Time Since Last", "off_cpu_s", 'u'},
    {"03a1d898", "New Switch-In Time", "run_s", 'u'},
    {"e008ed7a", "CPU Usage (in view)", "cpu_time_s", 'm'},
    {"fc672588", "% CPU Usage", "share"},
    {"d227f58f", "Count", "count"},
    {"1db45bc8", "Count: Waits", "wait_count"},
    {"11628f2a", "New Prev State", "state"},
    {"fe7ccd45", "New Prev Wait Reason", "reason"},
    {"5664dbf4", "New In Pri", "priority"},
    {"e93e468d", "Old Process", "wpa_old"},
    {"7e24b8da", "Old Thread Id", "old_tid"},
    {"2575f38e", "CPU", "cpu"},
    {0},
};

static const struct wpa_column processes[] = {
    {"0edbeee1", "Process", "wpa_process"},
    {"0b34b57d", "Process Name", "process"},
    {"5f381ee6", "Process ID", "pid"},
    {"32ba004c", "Parent Process ID", "parent_pid"},
    {"1093bbae", "Command Line", "command_line"},
    {"36c00ec5", "Start Time", "first_s", 's'},
    {"19fb5aa9", "End Time", "last_s", 's'},
    {"c4cf3680", "Duration", "duration_s", 's'},
    {"3546d491", "Avg Duration", "duration_s", 's'},
    {"fd1c6bea", "Min Duration", "duration_s", 's'},
    {"fa105ddf", "Max Duration", "duration_s", 's'},
    {"26dd2129", "Count", "count"},
    {0},
};

static const struct wpa_column counter_samples[] = {
    {"0a76179f", "Counter", "source"},
    {"b128ef4c", "Process", "wpa_process"},
    {"c9ec93cf", "Module", "module"},
    {"66eb41a7", "Source File Name", "file"},
    {"df0368f2", "Function", "function"},
    {"d89bb6f3", "Stack", "wpa_stack"},
    {"c61c24d4", "Source Line Number", "line"},
    {"a9b50a67", "Instruction Pointer", "address"},
    {"0ae7ef55", "Count", "count"},
    {"29002589", "CPU", "cpu"},
    {"3f8af5ba", "Timestamp", "time", 's'},
    {"0c074d4e", "Sampling Interval", "period"},
    {"60d28638", "Weight", "weight"},
    {"9f52468b", "% Weight", "share"},
    {"", "Process Name", "process"},
    {"", "Thread ID", "tid"},
    {0},
};

static const struct wpa_table tables[] = {
    {"b855361e-7be0-4bc8-a754-3e8507715ca5", "CPU Usage (Sampled)", "samples", sampled},
    {"c58f5fea-0319-4046-932d-e695ebe20b47", "CPU Usage (Precise)", "switches", precise},
    {"b186f02d-8d06-4bbb-9ad1-abf7985fb61a", "Processes", "processes", processes},
    {"2adccbce-775d-4d71-bc88-df317d004293", "Counter samples", "samples", counter_samples, true},
};

static bool starts_with(const char *guid, const char *start)
{
    return *start && g_ascii_strncasecmp(guid + (*guid == '{'), start, strlen(start)) == 0;
}

const struct wpa_table *wpa_table_find(const char *guid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (starts_with(guid, tables[i].guid))
            return &tables[i];
    return NULL;
}

/* Versions of WPA differ in case and spaces. */
static bool is_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return *a == *b;
    }
}

const struct wpa_column *wpa_column_find(const struct wpa_table *table, const char *guid,
                                         const char *name)
{
    for (const struct wpa_column *column = table->columns; column->name; column++)
        if (starts_with(guid, column->guid))
            return column;
    for (const struct wpa_column *column = table->columns; column->name; column++)
        if (is_same_name(column->name, name))
            return column;
    return NULL;
}
