/* What is selected in a trace: a source, a range and a task. */
/** @import { State } from "./state.js" */
/** @import { TaskRow } from "./task_rows.js" */
/** @import { Scope, Trace } from "./types.js" */
import { weightFormat } from "./format.js";

/** @typedef {{kind: TaskRow["kind"], id: TaskRow["id"], label: string, has: (thread: number) => boolean}} Task */

/** @param {Trace} trace @param {State} state @returns {Task | undefined} */
function taskOf(trace, state) {
  const { threads, processes } = trace;
  const thread = state.index("thread", threads);
  const process = state.index("process", processes);
  const program = state.text("program");
  if (thread >= 0)
    return {
      kind: "thread",
      id: thread,
      label: threadLabel(trace, thread),
      has: (each) => each === thread,
    };
  if (process >= 0)
    return {
      kind: "process",
      id: process,
      label: processLabel(trace, process),
      has: (each) => threads[each].process === process,
    };
  if (program && processes.some(({ name }) => name === program))
    return {
      kind: "program",
      id: program,
      label: `every ${program}`,
      has: (each) => processes[threads[each].process].name === program,
    };
  return undefined;
}

/** For the state: this task in place of any other. @param {TaskRow["kind"]} kind @param {TaskRow["id"]} id */
export function taskChanges(kind, id) {
  return { program: "", process: "", thread: "", [kind]: id };
}

/** Empty if the range is taken as it was given. @param {Trace} trace @param {number} from @param {number} until */
function rangeWarning(trace, from, until) {
  const extent = `the trace, which runs from ${Number(trace.from.toFixed(3))} to ${trace.until.toFixed(3)} s`;
  if (from >= until) return "The range ends before it starts, so all the time is selected.";
  if (from >= trace.until || until <= trace.from)
    return `The range lies outside ${extent}, so all the time is selected.`;
  const overhang = Math.max(...[trace.from - from, until - trace.until].filter(Number.isFinite));
  return overhang > trace.resolution ? `The range is cut to ${extent}.` : "";
}

export class Selected {
  /** @param {Trace} trace @param {State} state */
  constructor(trace, state) {
    const named = trace.sources.find(({ name }) => name === state.text("source"));
    const toStep = (/** @type {number} */ time) => Math.round(time / trace.resolution);
    const [from, until] = [
      toStep(state.number("from", -Infinity)),
      toStep(state.number("to", Infinity)),
    ];
    this.source = named ?? trace.sources[trace.firstSource];
    this.format = weightFormat(this.source.inSeconds);
    const [first, last] = [
      Math.max(from * trace.resolution, trace.from),
      Math.min(until * trace.resolution, trace.until),
    ];
    this.hasRange = first < last && (from > -Infinity || until < Infinity);
    this.from = this.hasRange ? first : trace.from;
    this.until = this.hasRange ? last : trace.until;
    this.warning = rangeWarning(trace, from * trace.resolution, until * trace.resolution);
    this.task = taskOf(trace, state);
    const threads = Uint8Array.from(trace.threads, (_, thread) =>
      Number(this.task?.has(thread) ?? true),
    );
    /** @type {Scope} */
    this.scope = this.hasRange
      ? { from, until, threads }
      : { from: -Infinity, until: Infinity, threads };
  }

  /** The same text for the same figures. */
  get key() {
    return [
      this.source.name,
      this.scope.from,
      this.scope.until,
      this.task?.kind,
      this.task?.id,
    ].join();
  }
}

/** For the state: that range, in whole steps. @param {Trace} trace @param {number} from @param {number} until */
export function rangeChanges({ resolution }, from, until) {
  const first = Math.round(Math.min(from, until) / resolution);
  const past = Math.max(Math.round(Math.max(from, until) / resolution), first + 1);
  return {
    from: Number((first * resolution).toFixed(6)),
    to: Number((past * resolution).toFixed(6)),
  };
}

/** @param {Trace} trace @param {State} state @param {number} from @param {number} until */
export function selectRange(trace, state, from, until, isSmallStep = false) {
  state.set(rangeChanges(trace, from, until), isSmallStep);
}

/** @param {Trace} trace @param {number} process */
export function processLabel({ processes }, process) {
  return `${processes[process].name} (${processes[process].pid})`;
}

/** @param {Trace} trace @param {number} thread */
export function threadLabel({ threads }, thread) {
  return `${threads[thread].name || "thread"} (${threads[thread].tid})`;
}
