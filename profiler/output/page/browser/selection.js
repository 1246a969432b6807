/* What is selected in a trace: a source, a range and a task. The bar that shows it stays in sight. */
/** @import { State } from "./state.js" */
/** @import { Scope, Trace } from "./types.js" */
import { button, element, fillElement, switcher } from "./dom.js";
import { weightFormat } from "./format.js";
import { unknownSpans } from "./lanes.js";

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
    this.thread = state.index("thread", trace.threads);
    this.process = this.thread < 0 ? state.index("process", trace.processes) : -1;
    const threads = Uint8Array.from(trace.threads, ({ process }, index) =>
      Number(
        this.thread < 0 ? this.process < 0 || process === this.process : index === this.thread,
      ),
    );
    /** @type {Scope} */
    this.scope = this.hasRange
      ? { from, until, threads }
      : { from: -Infinity, until: Infinity, threads };
  }

  /** The same text for the same figures. */
  get key() {
    return [this.source.name, this.scope.from, this.scope.until, this.process, this.thread].join();
  }
}

/** @param {Trace} trace @param {State} state @param {number} from @param {number} until */
export function selectRange({ resolution }, state, from, until, isSmallStep = false) {
  const first = Math.round(Math.min(from, until) / resolution);
  const past = Math.max(Math.round(Math.max(from, until) / resolution), first + 1);
  state.set(
    { from: Number((first * resolution).toFixed(6)), to: Number((past * resolution).toFixed(6)) },
    isSmallStep,
  );
}

/** @param {Trace} trace @param {number} process */
export function processLabel({ processes }, process) {
  return `${processes[process].name} (${processes[process].pid})`;
}

/** @param {Trace} trace @param {number} thread */
export function threadLabel({ threads }, thread) {
  return `${threads[thread].name || "thread"} (${threads[thread].tid})`;
}

export class SelectionBar {
  /** @param {Trace} trace @param {State} state */
  constructor(trace, state) {
    this.trace = trace;
    this.state = state;
    this.ends = ["Start", "End"].map((end) =>
      element("input", {
        type: "number",
        step: "any",
        min: "0",
        "aria-label": `${end} of the range, in seconds`,
      }),
    );
    for (const end of this.ends) end.addEventListener("change", () => this.readRange(end));
    this.sources = element("span");
    this.chips = element("span", { class: "tools" });
    this.total = element("output", { id: "total", class: "push" });
    this.element = element(
      "nav",
      { "aria-label": "Selection", tabindex: "-1" },
      this.sources,
      element("span", { class: "range" }, this.ends[0], " to ", this.ends[1], " s"),
      this.spanChooser(),
      this.chips,
      this.total,
    );
  }

  /** An end that is typed past the other pushes that one away. @param {HTMLInputElement} typed */
  readRange(typed) {
    const { trace } = this;
    let [from, until] = [
      this.ends[0].valueAsNumber || 0,
      this.ends[1].valueAsNumber || trace.until,
    ];
    if (from >= until && typed === this.ends[0]) until = trace.until;
    else if (from >= until) from = trace.from;
    selectRange(trace, this.state, from, until);
  }

  spanChooser() {
    const spans = this.trace.marks.filter(({ from, until }) => until > from);
    const options = spans.map(({ text, from }) =>
      element("option", {}, `${text}, at ${from.toFixed(3)} s`),
    );
    const chooser = element(
      "select",
      { "aria-label": "Select the span of a mark" },
      element("option", {}, "Span…"),
    );
    chooser.append(...options);
    chooser.addEventListener("change", () => {
      const span = spans[chooser.selectedIndex - 1];
      if (span) selectRange(this.trace, this.state, span.from, span.until);
    });
    chooser.addEventListener("blur", () => (chooser.selectedIndex = 0));
    return spans.length > 0 && chooser;
  }

  /** @param {Selected} selected @param {number} total */
  show(selected, total) {
    const { trace, state } = this;
    /** @type {Record<string, string>} */
    const captions = { timer: "CPU time", wait: "Blocked", wall: "Wall time", faults: "Faults" };
    const captionOf = (/** @type {string} */ name) =>
      Object.hasOwn(captions, name) ? captions[name] : name;
    fillElement(
      this.sources,
      trace.sources.length > 1 &&
        switcher(
          "Source",
          trace.sources.map(({ name }) => [name, captionOf(name)]),
          selected.source.name,
          (source) => state.set({ source }),
        ),
    );
    [selected.from, selected.until].forEach(
      (time, end) => (this.ends[end].value = String(Number(time.toFixed(6)))),
    );
    const task =
      selected.thread < 0
        ? selected.process >= 0 && processLabel(trace, selected.process)
        : threadLabel(trace, selected.thread);
    fillElement(
      this.chips,
      selected.hasRange &&
        button(
          { class: "chip", title: "Select all the time again", "data-focus": "range" },
          () => state.set({ from: "", to: "" }),
          "range",
        ),
      task &&
        button(
          { class: "chip", title: "Select all tasks again", "data-focus": "task" },
          () => state.set({ process: "", thread: "" }),
          task,
        ),
    );
    const isPartial =
      selected.source.isCounter &&
      unknownSpans(trace, selected.source).some(
        ([from, until]) => from < selected.until && until > selected.from,
      );
    fillElement(
      this.total,
      `${captionOf(selected.source.name)} selected: `,
      isPartial && total === 0
        ? element("strong", {}, "unknown")
        : element("strong", {}, selected.format(total)),
      isPartial && total > 0 && " and more: the counter missed a part",
    );
  }
}
