AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 $(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(XML_CFLAGS) $(CAPSTONE_CFLAGS)) $(CURL_CFLAGS) \
	$(ELF_CFLAGS) $(DW_CFLAGS) $(UNWIND_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS) $(ZLIB_CFLAGS) $(ZSTD_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-unused-parameter -Wno-missing-field-initializers -pthread \
	$(WERROR) $(SANITIZERS)
LDADD = libtruecycle.a $(GLIB_LIBS) $(DW_LIBS) $(ELF_LIBS) $(UNWIND_LIBS) $(JANSSON_LIBS) \
	$(ZLIB_LIBS) $(ZSTD_LIBS) $(CAPSTONE_LIBS) $(LZMA_LIBS) $(XML_LIBS) $(SQLITE_LIBS) $(CURSES_LIBS) -lpfm -liberty -lm

ARFLAGS = cr

bin_PROGRAMS = truecycle
truecycle_SOURCES = \
	profiler/main.c \
	profiler/cli/check.c \
	profiler/cli/cli.c profiler/cli/cli.h \
	profiler/cli/compare.c \
	profiler/cli/destination.c profiler/cli/destination.h \
	profiler/cli/doctor.c \
	profiler/cli/dump.c \
	profiler/cli/event_options.c profiler/cli/event_options.h \
	profiler/cli/export.c \
	profiler/cli/export_options.h \
	profiler/cli/export_presets.c \
	profiler/cli/export_table.c \
	profiler/cli/input.c profiler/cli/input.h \
	profiler/cli/list.c \
	profiler/cli/mark.c \
	profiler/cli/record.c \
	profiler/cli/record_options.c profiler/cli/record_options.h \
	profiler/cli/record_plan.c profiler/cli/record_plan.h \
	profiler/cli/record_progress.c profiler/cli/record_progress.h \
	profiler/cli/record_windows.c profiler/cli/record_windows.h \
	profiler/cli/report.c \
	profiler/cli/stat.c \
	profiler/cli/target_arguments.c profiler/cli/target_arguments.h \
	profiler/cli/top.c \
	profiler/cli/trace_input.c profiler/cli/trace_input.h \
	profiler/cli/view.c

pkginclude_HEADERS = include/truecycle/mark.h

# All but the command line, so that the tests can link it too.
noinst_LIBRARIES = libtruecycle.a
libtruecycle_a_SOURCES = \
	base/bisect.h \
	base/cpu_set.h \
	base/globs.c base/globs.h \
	base/order.h \
	base/pair_map.c base/pair_map.h \
	base/problems.h \
	base/readable.c base/readable.h \
	base/safe_text.c base/safe_text.h \
	base/task_event.h \
	base/time_units.h \
	binary/disassembly.c binary/disassembly.h \
	binary/exports.c binary/exports.h \
	binary/go_module.c binary/go_module.h \
	binary/go_table.c binary/go_table.h \
	binary/loose_dwarf.c binary/loose_dwarf.h \
	binary/sections.c binary/sections.h \
	binary/span.h \
	pmu/arch.h \
	pmu/backend.c pmu/backend.h \
	pmu/backend_perf.c \
	pmu/backend_sim.c \
	pmu/contention.c pmu/contention.h \
	pmu/cpu.c pmu/cpu.h \
	pmu/diagnosis.c pmu/diagnosis.h \
	pmu/machine.c pmu/machine.h \
	pmu/probe.c pmu/probe.h \
	pmu/refusal.c pmu/refusal.h \
	pmu/settings.c pmu/settings.h \
	pmu/target.h \
	pmu/events/core_encoding.c pmu/events/core_encoding.h \
	pmu/events/event.h \
	pmu/events/generation.c pmu/events/generation.h \
	pmu/events/libpfm.c pmu/events/libpfm.h \
	pmu/events/portable.c pmu/events/portable.h \
	pmu/events/resolve.c pmu/events/resolve.h \
	pmu/events/suggest.c pmu/events/suggest.h \
	pmu/events/sysfs_event.c pmu/events/sysfs_event.h \
	pmu/events/topdown.c pmu/events/topdown.h \
	pmu/events/tracepoint.c pmu/events/tracepoint.h \
	pmu/planning/periods.c pmu/planning/periods.h \
	pmu/planning/plan.c pmu/planning/plan.h \
	pmu/planning/plan_attr.c \
	pmu/planning/plan_fit.c \
	pmu/planning/plan_parts.h \
	pmu/planning/plan_ptrace.c \
	pmu/planning/plan_trial.c \
	pmu/sampling/anchors.c pmu/sampling/anchors.h \
	pmu/sampling/attach.c pmu/sampling/attach.h \
	pmu/sampling/busy_time.c pmu/sampling/busy_time.h \
	pmu/sampling/channel.c pmu/sampling/channel.h \
	pmu/sampling/glances.c pmu/sampling/glances.h \
	pmu/sampling/record.c pmu/sampling/record.h \
	pmu/sampling/relay.c pmu/sampling/relay.h \
	pmu/sampling/ring.c pmu/sampling/ring.h \
	pmu/sampling/sampler.c pmu/sampling/sampler.h \
	pmu/sampling/sampler_events.c \
	pmu/sampling/sampler_inheritance.c \
	pmu/sampling/sampler_parts.h \
	pmu/sampling/sampler_rings.c \
	pmu/sampling/tally.c pmu/sampling/tally.h \
	pmu/sampling/unit_costs.c pmu/sampling/unit_costs.h \
	profiler/analysis/compare/compare.c profiler/analysis/compare/compare.h \
	profiler/analysis/compare/compare_functions.c \
	profiler/analysis/compare/compare_metrics.c \
	profiler/analysis/compare/compare_steps.h \
	profiler/analysis/compare/compare_warnings.c \
	profiler/analysis/compare/comparison.c profiler/analysis/compare/comparison.h \
	profiler/analysis/compare/gate.c profiler/analysis/compare/gate.h \
	profiler/analysis/findings/assessment.c profiler/analysis/findings/assessment.h \
	profiler/analysis/findings/finding_rules.h \
	profiler/analysis/findings/findings.c profiler/analysis/findings/findings.h \
	profiler/analysis/findings/findings_contention.c \
	profiler/analysis/findings/findings_cost.c \
	profiler/analysis/findings/findings_counters.c \
	profiler/analysis/findings/findings_extent.c \
	profiler/analysis/findings/findings_file.c \
	profiler/analysis/findings/findings_names.c \
	profiler/analysis/findings/findings_perf.c \
	profiler/analysis/findings/findings_placement.c \
	profiler/analysis/findings/findings_ptrace.c \
	profiler/analysis/findings/findings_stacks.c \
	profiler/analysis/findings/findings_time.c \
	profiler/analysis/findings/findings_waits.c \
	profiler/analysis/load/code_loader.c profiler/analysis/load/code_loader.h \
	profiler/analysis/load/derive/interpreter_frames.c profiler/analysis/load/derive/interpreter_frames.h \
	profiler/analysis/load/derive/off_cpu.c profiler/analysis/load/derive/off_cpu.h \
	profiler/analysis/load/derive/profiling_work.c profiler/analysis/load/derive/profiling_work.h \
	profiler/analysis/load/derive/time_balance.c profiler/analysis/load/derive/time_balance.h \
	profiler/analysis/load/derive/wait_estimates.c profiler/analysis/load/derive/wait_estimates.h \
	profiler/analysis/load/derive/wait_kinds.c profiler/analysis/load/derive/wait_kinds.h \
	profiler/analysis/load/derive/wait_patterns.c profiler/analysis/load/derive/wait_patterns.h \
	profiler/analysis/load/folded_calls.c profiler/analysis/load/folded_calls.h \
	profiler/analysis/load/from_windows/stack_parts.c profiler/analysis/load/from_windows/stack_parts.h \
	profiler/analysis/load/from_windows/windows_trace.c profiler/analysis/load/from_windows/windows_trace.h \
	profiler/analysis/load/generated_names.c profiler/analysis/load/generated_names.h \
	profiler/analysis/load/generated_regions.c profiler/analysis/load/generated_regions.h \
	profiler/analysis/load/late_names.c profiler/analysis/load/late_names.h \
	profiler/analysis/load/load.c profiler/analysis/load/load.h \
	profiler/analysis/load/load_abilities.c profiler/analysis/load/load_abilities.h \
	profiler/analysis/load/load_counters.c profiler/analysis/load/load_counters.h \
	profiler/analysis/load/load_faults.c profiler/analysis/load/load_faults.h \
	profiler/analysis/load/load_machine_code.c profiler/analysis/load/load_machine_code.h \
	profiler/analysis/load/load_marks.c profiler/analysis/load/load_marks.h \
	profiler/analysis/load/load_sources.c profiler/analysis/load/load_sources.h \
	profiler/analysis/load/load_totals.c profiler/analysis/load/load_totals.h \
	profiler/analysis/load/name_doubts.c profiler/analysis/load/name_doubts.h \
	profiler/analysis/load/namesakes.c profiler/analysis/load/namesakes.h \
	profiler/analysis/load/record_loader.c profiler/analysis/load/record_loader.h \
	profiler/analysis/load/stack_loader.c profiler/analysis/load/stack_loader.h \
	profiler/analysis/load/stack_owner.h \
	profiler/analysis/load/task_loader.c profiler/analysis/load/task_loader.h \
	profiler/analysis/load/wait_loader.c profiler/analysis/load/wait_loader.h \
	profiler/analysis/model/abilities.h \
	profiler/analysis/model/account.h \
	profiler/analysis/model/code.h \
	profiler/analysis/model/core_types.c profiler/analysis/model/core_types.h \
	profiler/analysis/model/counter_totals.c profiler/analysis/model/counter_totals.h \
	profiler/analysis/model/counting.h \
	profiler/analysis/model/frame_walk.c profiler/analysis/model/frame_walk.h \
	profiler/analysis/model/idling.c profiler/analysis/model/idling.h \
	profiler/analysis/model/locks.c profiler/analysis/model/locks.h \
	profiler/analysis/model/marking.h \
	profiler/analysis/model/metrics.c profiler/analysis/model/metrics.h \
	profiler/analysis/model/paging.h \
	profiler/analysis/model/profile.c profiler/analysis/model/profile.h \
	profiler/analysis/model/runtimes.c profiler/analysis/model/runtimes.h \
	profiler/analysis/model/sampling.h \
	profiler/analysis/model/series.c profiler/analysis/model/series.h \
	profiler/analysis/model/slot_shares.c profiler/analysis/model/slot_shares.h \
	profiler/analysis/model/span.h \
	profiler/analysis/model/spinning.c profiler/analysis/model/spinning.h \
	profiler/analysis/model/stack_breaks.c profiler/analysis/model/stack_breaks.h \
	profiler/analysis/model/tasks.h \
	profiler/analysis/model/time_bins.c profiler/analysis/model/time_bins.h \
	profiler/analysis/model/waiting.c profiler/analysis/model/waiting.h \
	profiler/analysis/query/aggregate.c profiler/analysis/query/aggregate.h \
	profiler/analysis/query/filter.h \
	profiler/analysis/query/filter_match.c \
	profiler/analysis/query/filter_parse.c \
	profiler/analysis/query/query.c profiler/analysis/query/query.h \
	profiler/analysis/query/query_text.c profiler/analysis/query/query_text.h \
	profiler/analysis/query/table.c profiler/analysis/query/table.h \
	profiler/analysis/tables/selection.c profiler/analysis/tables/selection.h \
	profiler/analysis/tables/source_rows.c profiler/analysis/tables/source_rows.h \
	profiler/analysis/tables/stack_cells.c profiler/analysis/tables/stack_cells.h \
	profiler/analysis/tables/table_counters.c \
	profiler/analysis/tables/table_faults.c \
	profiler/analysis/tables/table_images.c \
	profiler/analysis/tables/table_kind.c profiler/analysis/tables/table_kind.h \
	profiler/analysis/tables/table_marks.c \
	profiler/analysis/tables/table_samples.c \
	profiler/analysis/tables/table_switches.c \
	profiler/analysis/tables/table_tasks.c \
	profiler/analysis/tables/tables.h \
	profiler/analysis/tables/wpa_cells.c profiler/analysis/tables/wpa_cells.h \
	profiler/analysis/views/annotate.c profiler/analysis/views/annotate.h \
	profiler/analysis/views/call_sums.c profiler/analysis/views/call_sums.h \
	profiler/analysis/views/call_tree.c profiler/analysis/views/call_tree.h \
	profiler/analysis/views/choice.c profiler/analysis/views/choice.h \
	profiler/analysis/views/function_cpi.c profiler/analysis/views/function_cpi.h \
	profiler/analysis/views/listing.c profiler/analysis/views/listing.h \
	profiler/analysis/views/lock_calls.c profiler/analysis/views/lock_calls.h \
	profiler/analysis/views/redact.c profiler/analysis/views/redact.h \
	profiler/analysis/views/selected_samples.c profiler/analysis/views/selected_samples.h \
	profiler/analysis/views/source_dispute.c profiler/analysis/views/source_dispute.h \
	profiler/analysis/views/source_text.c profiler/analysis/views/source_text.h \
	profiler/analysis/views/stack_sums.c profiler/analysis/views/stack_sums.h \
	profiler/analysis/views/stack_totals.c profiler/analysis/views/stack_totals.h \
	profiler/analysis/views/timeline.c profiler/analysis/views/timeline.h \
	profiler/analysis/views/tree_order.c profiler/analysis/views/tree_order.h \
	profiler/analysis/views/view.c profiler/analysis/views/view.h \
	profiler/analysis/views/view_callers.c \
	profiler/analysis/views/view_faults.c \
	profiler/analysis/views/view_instructions.c \
	profiler/analysis/views/view_locks.c \
	profiler/analysis/views/view_processes.c \
	profiler/analysis/views/view_usage.c \
	profiler/analysis/views/view_waits.c \
	profiler/analysis/views/wait_names.c profiler/analysis/views/wait_names.h \
	profiler/host/doctor.c profiler/host/doctor.h \
	profiler/host/event_list.c profiler/host/event_list.h \
	profiler/naming/embedded_file.c profiler/naming/embedded_file.h \
	profiler/naming/hot_code.c profiler/naming/hot_code.h \
	profiler/naming/jit_file.c profiler/naming/jit_file.h \
	profiler/naming/jit_names.c profiler/naming/jit_names.h \
	profiler/naming/kernel_images.c profiler/naming/kernel_images.h \
	profiler/naming/module.c profiler/naming/module.h \
	profiler/naming/name_records.c profiler/naming/name_records.h \
	profiler/naming/namer.c profiler/naming/namer.h \
	profiler/naming/namer_helper.c profiler/naming/namer_helper.h \
	profiler/output/export/comparison_json.c profiler/output/export/comparison_json.h \
	profiler/output/export/csv.c profiler/output/export/csv.h \
	profiler/output/export/firefox.c profiler/output/export/firefox.h \
	profiler/output/export/firefox_tables.c profiler/output/export/firefox_tables.h \
	profiler/output/export/folded.c profiler/output/export/folded.h \
	profiler/output/export/gzip.c profiler/output/export/gzip.h \
	profiler/output/export/json.c profiler/output/export/json.h \
	profiler/output/export/json_pieces.c profiler/output/export/json_pieces.h \
	profiler/output/export/otlp.c profiler/output/export/otlp.h \
	profiler/output/export/otlp_dictionary.c profiler/output/export/otlp_dictionary.h \
	profiler/output/export/pprof.c profiler/output/export/pprof.h \
	profiler/output/export/record_fields.c profiler/output/export/record_fields.h \
	profiler/output/export/speedscope.c profiler/output/export/speedscope.h \
	profiler/output/export/sqlite.c profiler/output/export/sqlite.h \
	profiler/output/page/frame_tree.c profiler/output/page/frame_tree.h \
	profiler/output/page/page.c profiler/output/page/page.h \
	profiler/output/page/page_cells.c profiler/output/page/page_cells.h \
	profiler/output/page/page_code.c profiler/output/page/page_code.h \
	profiler/output/page/page_comparison.c \
	profiler/output/page/page_locks.c profiler/output/page/page_locks.h \
	profiler/output/page/page_trace.c \
	profiler/output/page/page_waits.c profiler/output/page/page_waits.h \
	profiler/output/text/checkup.c profiler/output/text/checkup.h \
	profiler/output/text/comparison_text.c profiler/output/text/comparison_text.h \
	profiler/output/text/dump.c profiler/output/text/dump.h \
	profiler/output/text/generations.c profiler/output/text/generations.h \
	profiler/output/text/status_line.c profiler/output/text/status_line.h \
	profiler/output/text/terminal.c profiler/output/text/terminal.h \
	profiler/output/text/text_charts.c profiler/output/text/text_charts.h \
	profiler/output/text/text_core_types.c profiler/output/text/text_core_types.h \
	profiler/output/text/text_details.c profiler/output/text/text_details.h \
	profiler/output/text/text_instructions.c profiler/output/text/text_instructions.h \
	profiler/output/text/text_interval.c profiler/output/text/text_interval.h \
	profiler/output/text/text_line.c profiler/output/text/text_line.h \
	profiler/output/text/text_report.c profiler/output/text/text_report.h \
	profiler/output/text/text_stacks.c profiler/output/text/text_stacks.h \
	profiler/output/text/text_summary.c profiler/output/text/text_summary.h \
	profiler/output/text/text_table.c profiler/output/text/text_table.h \
	profiler/output/text/tree_guides.c profiler/output/text/tree_guides.h \
	profiler/record/blind_spots.c profiler/record/blind_spots.h \
	profiler/record/convert/call_frames.c profiler/record/convert/call_frames.h \
	profiler/record/convert/call_kind.c profiler/record/convert/call_kind.h \
	profiler/record/convert/code_pages.c profiler/record/convert/code_pages.h \
	profiler/record/convert/converter.c profiler/record/convert/converter.h \
	profiler/record/convert/dumped_rules.c profiler/record/convert/dumped_rules.h \
	profiler/record/convert/faults.c profiler/record/convert/faults.h \
	profiler/record/convert/file_map.c profiler/record/convert/file_map.h \
	profiler/record/convert/kernel_parts.c profiler/record/convert/kernel_parts.h \
	profiler/record/convert/modules.c profiler/record/convert/modules.h \
	profiler/record/convert/moved_code.c profiler/record/convert/moved_code.h \
	profiler/record/convert/preamble.c profiler/record/convert/preamble.h \
	profiler/record/convert/process.c profiler/record/convert/process.h \
	profiler/record/convert/scripts.c profiler/record/convert/scripts.h \
	profiler/record/convert/stacks.c profiler/record/convert/stacks.h \
	profiler/record/convert/tasks.c profiler/record/convert/tasks.h \
	profiler/record/convert/throttles.c profiler/record/convert/throttles.h \
	profiler/record/convert/waits.c profiler/record/convert/waits.h \
	profiler/record/cost_limits.c profiler/record/cost_limits.h \
	profiler/record/counter_readings.c profiler/record/counter_readings.h \
	profiler/record/delay.c profiler/record/delay.h \
	profiler/record/event_pump.c profiler/record/event_pump.h \
	profiler/record/file/backups.c profiler/record/file/backups.h \
	profiler/record/file/flight_copy.c profiler/record/file/flight_copy.h \
	profiler/record/file/trace_file.c profiler/record/file/trace_file.h \
	profiler/record/kernel_work.c profiler/record/kernel_work.h \
	profiler/record/peak_memory.c profiler/record/peak_memory.h \
	profiler/record/progress.h \
	profiler/record/record_error.h \
	profiler/record/recording.c profiler/record/recording.h \
	profiler/perf_data/perf_bytes.h \
	profiler/perf_data/perf_counts.c profiler/perf_data/perf_counts.h \
	profiler/perf_data/perf_events.c profiler/perf_data/perf_events.h \
	profiler/perf_data/perf_features.c profiler/perf_data/perf_features.h \
	profiler/perf_data/perf_file.c profiler/perf_data/perf_file.h \
	profiler/perf_data/perf_order.c profiler/perf_data/perf_order.h \
	profiler/perf_data/perf_record.c profiler/perf_data/perf_record.h \
	profiler/perf_data/perf_stream.c profiler/perf_data/perf_stream.h \
	profiler/perf_data/perf_survey.c profiler/perf_data/perf_survey.h \
	profiler/perf_data/perf_types.h \
	profiler/perf_data/perf_weights.c profiler/perf_data/perf_weights.h \
	profiler/record/replay/replay.c profiler/record/replay/replay.h \
	profiler/record/replay/replay_events.c profiler/record/replay/replay_events.h \
	profiler/record/replay/replay_files.c profiler/record/replay/replay_files.h \
	profiler/record/replay/replay_kernel.c profiler/record/replay/replay_kernel.h \
	profiler/record/replay/replay_machine.c profiler/record/replay/replay_machine.h \
	profiler/record/replay/replay_plan.c profiler/record/replay/replay_plan.h \
	profiler/record/replay/replay_records.c profiler/record/replay/replay_records.h \
	profiler/record/replay/replay_samples.c profiler/record/replay/replay_samples.h \
	profiler/record/replay/replay_source.c profiler/record/replay/replay_source.h \
	profiler/record/runtimes/memory.c profiler/record/runtimes/memory.h \
	profiler/record/runtimes/places.c profiler/record/runtimes/places.h \
	profiler/record/runtimes/jvm/jvm_blobs.c \
	profiler/record/runtimes/jvm/jvm_blobs.h \
	profiler/record/runtimes/jvm/jvm_codelets.c \
	profiler/record/runtimes/jvm/jvm_codelets.h \
	profiler/record/runtimes/jvm/jvm_frames.c \
	profiler/record/runtimes/jvm/jvm_frames.h \
	profiler/record/runtimes/jvm/jvm_layout.c \
	profiler/record/runtimes/jvm/jvm_layout.h \
	profiler/record/runtimes/jvm/jvm_machine.c \
	profiler/record/runtimes/jvm/jvm_machine.h \
	profiler/record/runtimes/jvm/jvm_methods.c \
	profiler/record/runtimes/jvm/jvm_methods.h \
	profiler/record/runtimes/jvm/jvm_monitors.c \
	profiler/record/runtimes/jvm/jvm_monitors.h \
	profiler/record/runtimes/jvm/jvm_names.c \
	profiler/record/runtimes/jvm/jvm_names.h \
	profiler/record/runtimes/jvm/jvm_numbers.h \
	profiler/record/runtimes/jvm/jvm_preview.c \
	profiler/record/runtimes/jvm/jvm_preview.h \
	profiler/record/runtimes/jvm/jvm_reader.c \
	profiler/record/runtimes/jvm/jvm_scopes.c \
	profiler/record/runtimes/jvm/jvm_scopes.h \
	profiler/record/runtimes/jvm/jvm_sites.c \
	profiler/record/runtimes/jvm/jvm_sites.h \
	profiler/record/runtimes/jvm/jvm_tables.c \
	profiler/record/runtimes/jvm/jvm_tables.h \
	profiler/record/runtimes/node/node_reader.c \
	profiler/record/runtimes/node/v8_builtins.c \
	profiler/record/runtimes/node/v8_builtins.h \
	profiler/record/runtimes/node/v8_code.c \
	profiler/record/runtimes/node/v8_code.h \
	profiler/record/runtimes/node/v8_frame.c \
	profiler/record/runtimes/node/v8_frame.h \
	profiler/record/runtimes/node/v8_function.c \
	profiler/record/runtimes/node/v8_function.h \
	profiler/record/runtimes/node/v8_heap.c \
	profiler/record/runtimes/node/v8_heap.h \
	profiler/record/runtimes/node/v8_layout.c \
	profiler/record/runtimes/node/v8_layout.h \
	profiler/record/runtimes/node/v8_leaf.c \
	profiler/record/runtimes/node/v8_leaf.h \
	profiler/record/runtimes/node/v8_places.c \
	profiler/record/runtimes/node/v8_places.h \
	profiler/record/runtimes/node/v8_positions.c \
	profiler/record/runtimes/node/v8_positions.h \
	profiler/record/runtimes/node/v8_process.h \
	profiler/record/runtimes/node/v8_script.c \
	profiler/record/runtimes/node/v8_script.h \
	profiler/record/runtimes/node/v8_string.c \
	profiler/record/runtimes/node/v8_string.h \
	profiler/record/runtimes/node/v8_tenure.c \
	profiler/record/runtimes/node/v8_tenure.h \
	profiler/record/runtimes/node/v8_walk.c \
	profiler/record/runtimes/node/v8_walk.h \
	profiler/record/runtimes/python/python_code.c profiler/record/runtimes/python/python_code.h \
	profiler/record/runtimes/python/python_glancer.c profiler/record/runtimes/python/python_glancer.h \
	profiler/record/runtimes/python/python_layout.c profiler/record/runtimes/python/python_layout.h \
	profiler/record/runtimes/python/python_reader.c \
	profiler/record/runtimes/python/python_sites.c profiler/record/runtimes/python/python_sites.h \
	profiler/record/runtimes/python/python_threads.c profiler/record/runtimes/python/python_threads.h \
	profiler/record/runtimes/python/python_walker.c profiler/record/runtimes/python/python_walker.h \
	profiler/record/runtimes/reader.h \
	profiler/record/runtimes/weave.c profiler/record/runtimes/weave.h \
	profiler/record/short_tasks.c profiler/record/short_tasks.h \
	profiler/record/snapshot.c profiler/record/snapshot.h \
	profiler/record/source/event_source.h \
	profiler/record/source/idle_work.c profiler/record/source/idle_work.h \
	profiler/record/source/local_facts.c profiler/record/source/local_facts.h \
	profiler/record/source/mark_socket.c profiler/record/source/mark_socket.h \
	profiler/record/source/perf_source.c profiler/record/source/perf_source.h \
	profiler/record/source/ptrace_source.c profiler/record/source/ptrace_source.h \
	profiler/record/sources.c profiler/record/sources.h \
	profiler/record/stat_runs.c profiler/record/stat_runs.h \
	profiler/record/survivors.c profiler/record/survivors.h \
	profiler/record/target/launch.c profiler/record/target/launch.h \
	profiler/record/target/priority.c profiler/record/target/priority.h \
	profiler/record/target/python_target.c profiler/record/target/python_target.h \
	profiler/record/target/repeated_input.c profiler/record/target/repeated_input.h \
	profiler/record/target/signals.c profiler/record/target/signals.h \
	profiler/record/target/target.c profiler/record/target/target.h \
	profiler/record/target/witness.c profiler/record/target/witness.h \
	profiler/record/trace_keeper.c profiler/record/trace_keeper.h \
	profiler/record/trace_start.c profiler/record/trace_start.h \
	profiler/record/windows/draft.c profiler/record/windows/draft.h \
	profiler/record/windows/helper_process.c profiler/record/windows/helper_process.h \
	profiler/record/windows/name_needs.c profiler/record/windows/name_needs.h \
	profiler/record/windows/name_store.c profiler/record/windows/name_store.h \
	profiler/record/windows/part_feed.c profiler/record/windows/part_feed.h \
	profiler/record/windows/window_files.c profiler/record/windows/window_files.h \
	profiler/record/windows/window_scribe.c profiler/record/windows/window_scribe.h \
	profiler/record/tracer/activities.c profiler/record/tracer/activities.h \
	profiler/record/tracer/census.c profiler/record/tracer/census.h \
	profiler/record/tracer/code_map.c profiler/record/tracer/code_map.h \
	profiler/record/tracer/fairness.c profiler/record/tracer/fairness.h \
	profiler/record/tracer/holds.c profiler/record/tracer/holds.h \
	profiler/record/tracer/leak_check.c profiler/record/tracer/leak_check.h \
	profiler/record/tracer/mail.c profiler/record/tracer/mail.h \
	profiler/record/tracer/mend.c profiler/record/tracer/mend.h \
	profiler/record/tracer/pace.c profiler/record/tracer/pace.h \
	profiler/record/tracer/permission.c profiler/record/tracer/permission.h \
	profiler/record/tracer/presence.c profiler/record/tracer/presence.h \
	profiler/record/tracer/restarts.h \
	profiler/record/tracer/stack_grab.c profiler/record/tracer/stack_grab.h \
	profiler/record/tracer/stopped.h \
	profiler/record/tracer/task_files.c profiler/record/tracer/task_files.h \
	profiler/record/tracer/ticks.c profiler/record/tracer/ticks.h \
	profiler/record/tracer/totals.c profiler/record/tracer/totals.h \
	profiler/record/tracer/traced.h \
	profiler/record/tracer/tracer.c profiler/record/tracer/tracer.h \
	profiler/record/tracer/tracer_parts.h \
	profiler/record/tracer/tracer_run.c \
	profiler/record/tracer/transfer.c profiler/record/tracer/transfer.h \
	profiler/record/tracer/vantage.c profiler/record/tracer/vantage.h \
	profiler/record/tracer/wait_watch.c profiler/record/tracer/wait_watch.h \
	profiler/record/tracer/weights.c profiler/record/tracer/weights.h \
	profiler/system/command_line.c profiler/system/command_line.h \
	profiler/system/family.c profiler/system/family.h \
	profiler/system/invoker.c profiler/system/invoker.h \
	profiler/system/load.c profiler/system/load.h \
	profiler/system/loaded_file.c profiler/system/loaded_file.h \
	profiler/system/mapped_file.c profiler/system/mapped_file.h \
	profiler/system/packet.c profiler/system/packet.h \
	profiler/system/proc.c profiler/system/proc.h \
	profiler/system/same_file.h \
	profiler/system/world.c profiler/system/world.h \
	profiler/push/push_bookmark.c profiler/push/push_bookmark.h \
	profiler/push/push_client.c profiler/push/push_client.h \
	profiler/push/push_sender.c profiler/push/push_sender.h \
	profiler/push/push_settings.c profiler/push/push_settings.h \
	profiler/top/top_keys.c profiler/top/top_keys.h \
	profiler/top/top_past.c profiler/top/top_past.h \
	profiler/top/top_scene.c profiler/top/top_scene.h \
	profiler/top/top_screen.c profiler/top/top_screen.h \
	profiler/top/top_session.c profiler/top/top_session.h \
	profiler/top/top_streams.c profiler/top/top_streams.h \
	profiler/trace/address_space.c profiler/trace/address_space.h \
	profiler/trace/cursor.c profiler/trace/cursor.h \
	profiler/trace/etl.h \
	profiler/trace/etl_chain.c profiler/trace/etl_chain.h \
	profiler/trace/etl_header.c profiler/trace/etl_header.h \
	profiler/trace/etl_reader.c profiler/trace/etl_reader.h \
	profiler/trace/etl_writer.c profiler/trace/etl_writer.h \
	profiler/trace/flight.c profiler/trace/flight.h \
	profiler/trace/foreign_file.c profiler/trace/foreign_file.h \
	profiler/trace/kernel_parse.c \
	profiler/trace/kernel_records.h \
	profiler/trace/kernel_write.c \
	profiler/trace/ledger.c profiler/trace/ledger.h \
	profiler/trace/log_header.c profiler/trace/log_header.h \
	profiler/trace/meta.c profiler/trace/meta.h \
	profiler/trace/pack.c profiler/trace/pack.h \
	profiler/trace/recopy.c profiler/trace/recopy.h \
	profiler/trace/stack_words.h \
	profiler/trace/baseline.c profiler/trace/baseline.h \
	profiler/trace/tracelogging.c profiler/trace/tracelogging.h \
	profiler/trace/window_join.c profiler/trace/window_join.h \
	profiler/trace/xpress.c profiler/trace/xpress.h \
	profiler/wpt/exporter_config.c profiler/wpt/exporter_config.h \
	profiler/wpt/wpa_profile.c profiler/wpt/wpa_profile.h \
	profiler/wpt/wpa_tables.c profiler/wpt/wpa_tables.h \
	profiler/wpt/wpr_definitions.c profiler/wpt/wpr_definitions.h \
	profiler/wpt/wpr_profile.c profiler/wpt/wpr_profile.h \
	profiler/wpt/xml.c profiler/wpt/xml.h \
	symbolize/debug_file.c symbolize/debug_file.h \
	symbolize/debug_info.c symbolize/debug_info.h \
	symbolize/debuginfod.c symbolize/debuginfod.h \
	symbolize/demangle.c symbolize/demangle.h \
	symbolize/die_name.c symbolize/die_name.h \
	symbolize/die_parameters.c symbolize/die_parameters.h \
	symbolize/dwarf_package.c symbolize/dwarf_package.h \
	symbolize/elf_file.c symbolize/elf_file.h \
	symbolize/function_ranges.c symbolize/function_ranges.h \
	symbolize/jit_code.c symbolize/jit_code.h \
	symbolize/jit_dump.c symbolize/jit_dump.h \
	symbolize/jit_lines.c symbolize/jit_lines.h \
	symbolize/jit_tables.c symbolize/jit_tables.h \
	symbolize/kallsyms.c symbolize/kallsyms.h \
	symbolize/mini_debug_info.c symbolize/mini_debug_info.h \
	symbolize/plt.c symbolize/plt.h \
	symbolize/ranges.c symbolize/ranges.h \
	symbolize/source_frame.h \
	symbolize/spin_loop.c symbolize/spin_loop.h \
	symbolize/split_units.c symbolize/split_units.h \
	symbolize/symbol_folds.c \
	symbolize/symbol_namesakes.c \
	symbolize/symbol_reading.c \
	symbolize/symbol_table.c symbolize/symbol_table.h \
	symbolize/symbol_table_parts.h \
	symbolize/symbolizer.c symbolize/symbolizer.h \
	symbolize/unit_scopes.c symbolize/unit_scopes.h \
	unwind/arch.h \
	unwind/arch_aarch64.h \
	unwind/arch_x86_64.h \
	unwind/blind_walk.c unwind/blind_walk.h \
	unwind/chain_check.c unwind/chain_check.h \
	unwind/code.c unwind/code.h \
	unwind/derive.c unwind/derive.h \
	unwind/dry_run.c unwind/dry_run.h \
	unwind/eh_tables.c unwind/eh_tables.h \
	unwind/endings.c unwind/endings.h \
	unwind/fault_guard.c unwind/fault_guard.h \
	unwind/file.h \
	unwind/formula.c unwind/formula.h \
	unwind/go_rule.c unwind/go_rule.h \
	unwind/image.c unwind/image.h \
	unwind/instruction.h \
	unwind/known_code.c unwind/known_code.h \
	unwind/libdw_rule.c unwind/libdw_rule.h \
	unwind/loose_rule.c unwind/loose_rule.h \
	unwind/memory_cap.c unwind/memory_cap.h \
	unwind/other_tables.c unwind/other_tables.h \
	unwind/reach.c unwind/reach.h \
	unwind/remote.c unwind/remote.h \
	unwind/rows.c unwind/rows.h \
	unwind/rule.h \
	unwind/space.h \
	unwind/stack_copy.h \
	unwind/stubs.c unwind/stubs.h \
	unwind/trail.c unwind/trail.h \
	unwind/unwinder.c unwind/unwinder.h \
	unwind/walk.h \
	unwind/walk_callers.c \
	unwind/walk_chain.c \
	unwind/walk_generated.c \
	unwind/walk_slowly.c

if ARCH_X86_64
libtruecycle_a_SOURCES += pmu/arch_x86_64.c unwind/decode_x86_64.c \
	profiler/record/tracer/stopped_x86_64.c
else
libtruecycle_a_SOURCES += pmu/arch_aarch64.c unwind/decode_aarch64.c \
	profiler/record/tracer/stopped_aarch64.c \
	profiler/record/tracer/first_argument_aarch64.c profiler/record/tracer/first_argument_aarch64.h
endif

# The page's modules become one script, so their top-level names must differ. main.js runs last.
PAGE = $(srcdir)/profiler/output/page/browser
PAGE_MODULES = $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
BUILT_SOURCES = page-bundle.js page-bundle.css system-calls.inc
CLEANFILES = $(BUILT_SOURCES)
profiler/output/page/page.o: $(BUILT_SOURCES)

page-bundle.js: $(PAGE_MODULES)
	$(AM_V_GEN)sed -e '/^import .*;$$/d' -e '/^import {$$/,/;$$/d' -e '/^export {};$$/d' \
		-e 's/^export //' $(PAGE_MODULES) >$@

page-bundle.css: $(PAGE)/page.css
	$(AM_V_GEN)cat $(PAGE)/page.css >$@

# The names of the system calls, from the kernel's headers. Two of their macros are no calls.
profiler/record/convert/call_frames.o: system-calls.inc
system-calls.inc:
	$(AM_V_GEN)echo '#include <sys/syscall.h>' | $(CC) $(CPPFLAGS) -E -dM - | \
		sed -n -e '/__NR_syscalls /d' -e '/__NR_arch_specific/d' \
		-e 's/^#define __NR_\([a-z0-9_]*\) .*/CALL(\1)/p' | sort >$@

check_PROGRAMS = tests/bench/large_trace tests/bench/single_step tests/bench/unwind_compare
tests_bench_single_step_SOURCES = tests/bench/single_step.c
tests_bench_large_trace_SOURCES = tests/bench/large_trace.c
tests_bench_unwind_compare_SOURCES = tests/bench/unwind_compare.c \
	tests/bench/plain_walk.c tests/bench/plain_walk.h

if CAN_TEST
check_PROGRAMS += tests/unit/unit_tests
endif
tests_unit_unit_tests_LDADD = $(LDADD) $(CUNIT_LIBS)
tests_unit_unit_tests_SOURCES = \
	tests/unit/fake_machine.c tests/unit/fake_machine.h \
	tests/unit/main.c \
	tests/unit/scratch_trace.c \
	tests/unit/test_address_space.c \
	tests/unit/test_counters.c \
	tests/unit/test_events.c \
	tests/unit/test_filter.c \
	tests/unit/test_findings.c \
	tests/unit/test_namer.c \
	tests/unit/test_perf_record.c \
	tests/unit/test_plan.c \
	tests/unit/test_pmu.c \
	tests/unit/test_query.c \
	tests/unit/test_ring.c \
	tests/unit/test_round_trip.c \
	tests/unit/test_source.c \
	tests/unit/test_symbols.c \
	tests/unit/test_tasks.c \
	tests/unit/test_text.c \
	tests/unit/test_windows.c \
	tests/unit/test_xpress.c \
	tests/unit/unit.h

# For `./dev fuzz`, which builds with clang.
EXTRA_PROGRAMS = tests/fuzz/fuzz
tests_fuzz_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_fuzz_SOURCES = tests/fuzz/fuzz.h tests/fuzz/main.c tests/fuzz/recording.c \
	tests/fuzz/programs.c tests/fuzz/requests.c tests/fuzz/traces.c \
	tests/fuzz/process.h tests/fuzz/python.c tests/fuzz/jvm.c tests/fuzz/node.c

# For `./dev package`: the same objects, linked so that they need no other file.
# Debian compiles libunwind.a for a fixed address, which rules out -static-pie.
EXTRA_PROGRAMS += truecycle-static
truecycle_static_SOURCES = $(truecycle_SOURCES) packaging/static/accounts.c \
	packaging/static/no_icu.c packaging/static/no_modules.c
truecycle_static_LDADD = $(LDADD) $(STATIC_LIBS)
truecycle_static_LDFLAGS = -static -Wl,-Map=truecycle-static.map \
	-Wl,--wrap=getpwnam,--wrap=getpwuid,--wrap=initgroups \
	-Wl,--wrap=dlopen,--wrap=dlerror,--wrap=__libc_dlopen_mode,--wrap=setlocale
CLEANFILES += truecycle-static truecycle-static.map

test-programs: $(bin_PROGRAMS) $(check_PROGRAMS) $(man_MANS)

check-local: test-programs
	@test -z "$(MISSING_FOR_TESTS)" || \
		{ echo "Install$(MISSING_FOR_TESTS) and run configure again." >&2; exit 1; }
	$(srcdir)/tests/run $(abs_builddir) $(BATS_OPTIONS)

installcheck-local:
	$(srcdir)/tests/installed.sh $(DESTDIR)$(prefix)

# For `./dev lint`.
print-flags:
	@echo $(DEFS) -I$(abs_builddir) -I$(abs_srcdir) $(AM_CPPFLAGS)

.PHONY: test-programs print-flags

# Made from the program's own help, which a cross build cannot run.
if CAN_RUN
man_MANS = truecycle.1
CLEANFILES += truecycle.1
endif
truecycle.1: truecycle$(EXEEXT) docs/manual.sh
	$(AM_V_GEN)$(srcdir)/docs/manual.sh ./truecycle$(EXEEXT) >$@.new && mv $@.new $@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/truecycle
nobase_dist_doc_DATA = README.md CHANGELOG.md docs/commands.md docs/troubleshooting.md docs/trace-format.md docs/runtimes.md \
	docs/install.md docs/guide.md docs/security.md docs/page.md docs/page.png docs/waits.md docs/tables.md docs/windows.md docs/targets.md docs/ptrace.md docs/counters.md docs/penryn.md docs/perf-data.md \
	docs/continuous.md docs/architecture.md docs/performance.md examples/truecycle.service
EXTRA_DIST = profiler/output/page/browser \
	dev package.json package-lock.json tests/run tests/summarize tests/layers.py tests/browser tests/cli tests/collector tests/guest tests/workloads \
	$(wildcard $(srcdir)/tests/bench/*.py) tests/bench/page_timing.js docs/manual.sh \
	tests/installed.sh tests/traces tests/fuzz/run.sh tests/fuzz/seeds.sh tests/fuzz/cases \
	$(wildcard $(srcdir)/packaging/*.sh) tests/package
