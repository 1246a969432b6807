AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 $(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(XML_CFLAGS)) \
	$(ELF_CFLAGS) $(DW_CFLAGS) $(UNWIND_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS) $(ZLIB_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-unused-parameter -Wno-missing-field-initializers \
	$(WERROR) $(SANITIZERS)
LDADD = libtruecycle.a $(GLIB_LIBS) $(DW_LIBS) $(ELF_LIBS) $(UNWIND_LIBS) $(JANSSON_LIBS) \
	$(ZLIB_LIBS) $(LZMA_LIBS) $(XML_LIBS) $(SQLITE_LIBS) -lpfm -liberty -lm

ARFLAGS = cr

bin_PROGRAMS = truecycle
truecycle_SOURCES = \
	profiler/cli/check.c \
	profiler/cli/cli.c profiler/cli/cli.h \
	profiler/cli/compare.c \
	profiler/cli/destination.c profiler/cli/destination.h \
	profiler/cli/doctor.c \
	profiler/cli/dump.c \
	profiler/cli/events.c profiler/cli/events.h \
	profiler/cli/export.c \
	profiler/cli/export_options.h \
	profiler/cli/export_presets.c \
	profiler/cli/export_table.c \
	profiler/cli/input.c profiler/cli/input.h \
	profiler/cli/list.c \
	profiler/cli/mark.c \
	profiler/cli/record.c \
	profiler/cli/record_options.c profiler/cli/record_options.h \
	profiler/cli/record_progress.c profiler/cli/record_progress.h \
	profiler/cli/report.c \
	profiler/cli/stat.c \
	profiler/cli/target.c profiler/cli/target.h \
	profiler/cli/view.c \
	profiler/main.c

pkginclude_HEADERS = include/truecycle/mark.h

# All but the command line, so that the tests can link it too.
noinst_LIBRARIES = libtruecycle.a
libtruecycle_a_SOURCES = \
	pmu/arch.h \
	pmu/attach.c pmu/attach.h \
	pmu/backend.c pmu/backend.h \
	pmu/backend_perf.c \
	pmu/backend_sim.c \
	pmu/channel.c pmu/channel.h \
	pmu/contention.c pmu/contention.h \
	pmu/cpu.c pmu/cpu.h \
	pmu/diagnosis.c pmu/diagnosis.h \
	pmu/event.h \
	pmu/generation.c pmu/generation.h \
	pmu/libpfm.c pmu/libpfm.h \
	pmu/machine.c pmu/machine.h \
	pmu/plan.c pmu/plan.h \
	pmu/portable.c pmu/portable.h \
	pmu/probe.c pmu/probe.h \
	pmu/record.c pmu/record.h \
	pmu/refusal.c pmu/refusal.h \
	pmu/resolve.c pmu/resolve.h \
	pmu/ring.c pmu/ring.h \
	pmu/sampler.c pmu/sampler.h \
	pmu/sampler_events.c \
	pmu/sampler_parts.h \
	pmu/sampler_rings.c \
	pmu/settings.c pmu/settings.h \
	pmu/suggest.c pmu/suggest.h \
	pmu/sysfs_event.c pmu/sysfs_event.h \
	pmu/tally.c pmu/tally.h \
	pmu/target.h \
	pmu/tracepoint.c pmu/tracepoint.h \
	profiler/analysis/account.c profiler/analysis/account.h \
	profiler/analysis/aggregate.c profiler/analysis/aggregate.h \
	profiler/analysis/annotate.c profiler/analysis/annotate.h \
	profiler/analysis/bins.c profiler/analysis/bins.h \
	profiler/analysis/calls.c profiler/analysis/calls.h \
	profiler/analysis/catalogue.c profiler/analysis/catalogue.h \
	profiler/analysis/cells.c profiler/analysis/cells.h \
	profiler/analysis/compare_functions.c \
	profiler/analysis/compare_metrics.c \
	profiler/analysis/compare_warnings.c \
	profiler/analysis/comparison.c profiler/analysis/comparison.h \
	profiler/analysis/comparison_parts.h \
	profiler/analysis/counts.c profiler/analysis/counts.h \
	profiler/analysis/events.c profiler/analysis/events.h \
	profiler/analysis/figures.c profiler/analysis/figures.h \
	profiler/analysis/filter.h \
	profiler/analysis/filter_match.c \
	profiler/analysis/filter_parse.c \
	profiler/analysis/finding_rules.h \
	profiler/analysis/findings.c profiler/analysis/findings.h \
	profiler/analysis/findings_counters.c \
	profiler/analysis/findings_extent.c \
	profiler/analysis/findings_file.c \
	profiler/analysis/findings_names.c \
	profiler/analysis/findings_stacks.c \
	profiler/analysis/findings_time.c \
	profiler/analysis/findings_waits.c \
	profiler/analysis/frame_tree.c profiler/analysis/frame_tree.h \
	profiler/analysis/function_cpi.c profiler/analysis/function_cpi.h \
	profiler/analysis/gate.c profiler/analysis/gate.h \
	profiler/analysis/late_names.c profiler/analysis/late_names.h \
	profiler/analysis/load.c \
	profiler/analysis/load_code.c profiler/analysis/load_code.h \
	profiler/analysis/load_counters.c profiler/analysis/load_counters.h \
	profiler/analysis/load_faults.c profiler/analysis/load_faults.h \
	profiler/analysis/load_generated.c profiler/analysis/load_generated.h \
	profiler/analysis/load_marks.c profiler/analysis/load_marks.h \
	profiler/analysis/load_sources.c profiler/analysis/load_sources.h \
	profiler/analysis/load_stack_parts.c profiler/analysis/load_stack_parts.h \
	profiler/analysis/load_stacks.c profiler/analysis/load_stacks.h \
	profiler/analysis/load_tasks.c profiler/analysis/load_tasks.h \
	profiler/analysis/load_totals.c profiler/analysis/load_totals.h \
	profiler/analysis/load_waits.c profiler/analysis/load_waits.h \
	profiler/analysis/lock_calls.c profiler/analysis/lock_calls.h \
	profiler/analysis/locks.c profiler/analysis/locks.h \
	profiler/analysis/lookup.c profiler/analysis/lookup.h \
	profiler/analysis/metrics.c profiler/analysis/metrics.h \
	profiler/analysis/name_doubts.c profiler/analysis/name_doubts.h \
	profiler/analysis/off_cpu.c profiler/analysis/off_cpu.h \
	profiler/analysis/pair_map.c profiler/analysis/pair_map.h \
	profiler/analysis/profile.c profiler/analysis/profile.h \
	profiler/analysis/query.c profiler/analysis/query.h \
	profiler/analysis/query_text.c profiler/analysis/query_text.h \
	profiler/analysis/redact.c profiler/analysis/redact.h \
	profiler/analysis/runtimes.c profiler/analysis/runtimes.h \
	profiler/analysis/selection.c profiler/analysis/selection.h \
	profiler/analysis/spinning.c profiler/analysis/spinning.h \
	profiler/analysis/stack_breaks.c profiler/analysis/stack_breaks.h \
	profiler/analysis/stack_frames.c profiler/analysis/stack_frames.h \
	profiler/analysis/stack_owner.h \
	profiler/analysis/stack_sums.c profiler/analysis/stack_sums.h \
	profiler/analysis/stack_totals.c profiler/analysis/stack_totals.h \
	profiler/analysis/statistics.c profiler/analysis/statistics.h \
	profiler/analysis/table.c profiler/analysis/table.h \
	profiler/analysis/table_counters.c \
	profiler/analysis/table_faults.c \
	profiler/analysis/table_images.c \
	profiler/analysis/table_marks.c \
	profiler/analysis/table_samples.c \
	profiler/analysis/table_switches.c \
	profiler/analysis/table_tasks.c \
	profiler/analysis/tables.h \
	profiler/analysis/view_faults.c \
	profiler/analysis/view_locks.c \
	profiler/analysis/view_processes.c \
	profiler/analysis/view_usage.c \
	profiler/analysis/view_waits.c \
	profiler/analysis/views.c profiler/analysis/views.h \
	profiler/analysis/wait_estimates.c profiler/analysis/wait_estimates.h \
	profiler/analysis/wait_kinds.c profiler/analysis/wait_kinds.h \
	profiler/analysis/wait_patterns.c profiler/analysis/wait_patterns.h \
	profiler/analysis/wpa_cells.c profiler/analysis/wpa_cells.h \
	profiler/host/doctor.c profiler/host/doctor.h \
	profiler/host/event_list.c profiler/host/event_list.h \
	profiler/output/checkup.c profiler/output/checkup.h \
	profiler/output/comparison.h \
	profiler/output/comparison_json.c \
	profiler/output/comparison_text.c \
	profiler/output/csv.c profiler/output/csv.h \
	profiler/output/dump.c profiler/output/dump.h \
	profiler/output/folded.c profiler/output/folded.h \
	profiler/output/generations.c profiler/output/generations.h \
	profiler/output/gzip.c profiler/output/gzip.h \
	profiler/output/intervals.c profiler/output/intervals.h \
	profiler/output/json.c profiler/output/json.h \
	profiler/output/page.c profiler/output/page.h \
	profiler/output/page_comparison.c \
	profiler/output/page_locks.c profiler/output/page_locks.h \
	profiler/output/page_trace.c \
	profiler/output/pprof.c profiler/output/pprof.h \
	profiler/output/record_fields.c profiler/output/record_fields.h \
	profiler/output/sqlite.c profiler/output/sqlite.h \
	profiler/output/status_line.c profiler/output/status_line.h \
	profiler/output/terminal.c profiler/output/terminal.h \
	profiler/output/text_charts.c profiler/output/text_charts.h \
	profiler/output/text_details.c profiler/output/text_details.h \
	profiler/output/text_stacks.c profiler/output/text_stacks.h \
	profiler/output/text_summary.c profiler/output/text_summary.h \
	profiler/output/text_table.c profiler/output/text_table.h \
	profiler/output/tree_guides.c profiler/output/tree_guides.h \
	profiler/record/backups.c profiler/record/backups.h \
	profiler/record/blind_spots.c profiler/record/blind_spots.h \
	profiler/record/call_kind.c profiler/record/call_kind.h \
	profiler/record/command_line.c profiler/record/command_line.h \
	profiler/record/counter_log.c profiler/record/counter_log.h \
	profiler/record/counting.c profiler/record/counting.h \
	profiler/record/delay.c profiler/record/delay.h \
	profiler/record/error.h \
	profiler/record/family.c profiler/record/family.h \
	profiler/record/faults.c profiler/record/faults.h \
	profiler/record/file_map.c profiler/record/file_map.h \
	profiler/record/flight_copy.c profiler/record/flight_copy.h \
	profiler/record/invoker.c profiler/record/invoker.h \
	profiler/record/jit_file.c profiler/record/jit_file.h \
	profiler/record/jit_names.c profiler/record/jit_names.h \
	profiler/record/kernel_images.c profiler/record/kernel_images.h \
	profiler/record/launch.c profiler/record/launch.h \
	profiler/record/mapped_file.c profiler/record/mapped_file.h \
	profiler/record/marks.c profiler/record/marks.h \
	profiler/record/module.c profiler/record/module.h \
	profiler/record/modules.c profiler/record/modules.h \
	profiler/record/name_records.c profiler/record/name_records.h \
	profiler/record/namer.c profiler/record/namer.h \
	profiler/record/namer_helper.c profiler/record/namer_helper.h \
	profiler/record/packet.c profiler/record/packet.h \
	profiler/record/preamble.c profiler/record/preamble.h \
	profiler/record/priority.c profiler/record/priority.h \
	profiler/record/proc_files.c profiler/record/proc_files.h \
	profiler/record/process.c profiler/record/process.h \
	profiler/record/recorder.c profiler/record/recorder.h \
	profiler/record/recording.c profiler/record/recording.h \
	profiler/record/repeated_input.c profiler/record/repeated_input.h \
	profiler/record/same_file.h \
	profiler/record/signals.c profiler/record/signals.h \
	profiler/record/snapshot.c profiler/record/snapshot.h \
	profiler/record/stack_budget.c profiler/record/stack_budget.h \
	profiler/record/stacks.c profiler/record/stacks.h \
	profiler/record/survivors.c profiler/record/survivors.h \
	profiler/record/target.c profiler/record/target.h \
	profiler/record/tasks.c profiler/record/tasks.h \
	profiler/record/throttles.c profiler/record/throttles.h \
	profiler/record/trace_file.c profiler/record/trace_file.h \
	profiler/record/waits.c profiler/record/waits.h \
	profiler/record/witness.c profiler/record/witness.h \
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
	profiler/trace/tracelogging.c profiler/trace/tracelogging.h \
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
	symbolize/elf_file.c symbolize/elf_file.h \
	symbolize/function_ranges.c symbolize/function_ranges.h \
	symbolize/jit_code.c symbolize/jit_code.h \
	symbolize/kallsyms.c symbolize/kallsyms.h \
	symbolize/mini_debug_info.c symbolize/mini_debug_info.h \
	symbolize/plt.c symbolize/plt.h \
	symbolize/ranges.c symbolize/ranges.h \
	symbolize/spin_loop.c symbolize/spin_loop.h \
	symbolize/symbol_table.c symbolize/symbol_table.h \
	symbolize/symbolizer.c symbolize/symbolizer.h \
	unwind/arch.h \
	unwind/arch_aarch64.h \
	unwind/arch_x86_64.h \
	unwind/blind_walk.c unwind/blind_walk.h \
	unwind/debug_frame.c unwind/debug_frame.h \
	unwind/eh_tables.c unwind/eh_tables.h \
	unwind/fault_guard.c unwind/fault_guard.h \
	unwind/image.c unwind/image.h \
	unwind/libdw_rule.c unwind/libdw_rule.h \
	unwind/memory_cap.c unwind/memory_cap.h \
	unwind/remote.c unwind/remote.h \
	unwind/rows.c unwind/rows.h \
	unwind/rule.h \
	unwind/trail.c unwind/trail.h \
	unwind/unwinder.c unwind/unwinder.h

if ARCH_X86_64
libtruecycle_a_SOURCES += pmu/arch_x86_64.c
else
libtruecycle_a_SOURCES += pmu/arch_aarch64.c
endif

# The page's modules become one script, so their top-level names must differ. main.js runs last.
PAGE = $(srcdir)/profiler/output/page
PAGE_MODULES = $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
BUILT_SOURCES = page-bundle.js page-bundle.css
CLEANFILES = $(BUILT_SOURCES)
$(addprefix profiler/output/,page.o): $(BUILT_SOURCES)

page-bundle.js: $(PAGE_MODULES)
	$(AM_V_GEN)sed -e '/^import .*;$$/d' -e '/^import {$$/,/;$$/d' -e '/^export {};$$/d' \
		-e 's/^export //' $(PAGE_MODULES) >$@

page-bundle.css: $(PAGE)/page.css
	$(AM_V_GEN)cat $(PAGE)/page.css >$@

check_PROGRAMS = tests/bench/large_trace tests/bench/unwind_compare
tests_bench_large_trace_SOURCES = tests/bench/large_trace.c
tests_bench_unwind_compare_SOURCES = tests/bench/unwind_compare.c \
	tests/bench/plain_walk.c tests/bench/plain_walk.h

if CAN_TEST
check_PROGRAMS += tests/unit/unit_tests
endif
tests_unit_unit_tests_LDADD = $(LDADD) $(CUNIT_LIBS)
tests_unit_unit_tests_SOURCES = \
	tests/unit/main.c \
	tests/unit/scratch_trace.c \
	tests/unit/test_address_space.c \
	tests/unit/test_counters.c \
	tests/unit/test_events.c \
	tests/unit/test_filter.c \
	tests/unit/test_findings.c \
	tests/unit/test_namer.c \
	tests/unit/test_perf_record.c \
	tests/unit/test_pmu.c \
	tests/unit/test_query.c \
	tests/unit/test_ring.c \
	tests/unit/test_round_trip.c \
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
	tests/fuzz/requests.c tests/fuzz/traces.c

test-programs: $(bin_PROGRAMS) $(check_PROGRAMS)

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

dist_man_MANS = docs/truecycle.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/truecycle
nobase_dist_doc_DATA = README.md CHANGELOG.md docs/commands.md docs/troubleshooting.md docs/trace-format.md \
	docs/guide.md docs/security.md docs/page.md docs/page.png docs/waits.md docs/tables.md docs/windows.md docs/targets.md docs/counters.md docs/penryn.md docs/architecture.md docs/performance.md
# The page's files go by name, or make would try to build their directory from page.c.
EXTRA_DIST = $(wildcard $(srcdir)/profiler/output/page/*) \
	dev package.json package-lock.json tests/run tests/summarize tests/browser tests/cli tests/guest tests/workloads \
	$(wildcard $(srcdir)/tests/bench/*.py) tests/bench/page_timing.js docs/manual.sh \
	tests/installed.sh tests/traces tests/fuzz/run.sh tests/fuzz/cases
