/* The bar that shows the selection, and stays in sight. */
/** @import { Selected } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { Trace } from "./types.js" */
import { button, element, fillElement, switcher } from "./dom.js";
import { unknownSpans } from "./lanes.js";
import { selectRange, taskChanges } from "./selection.js";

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
    let [from, until] = [trace.from, trace.until].map((otherwise, end) =>
      this.ends[end].value ? this.ends[end].valueAsNumber : otherwise,
    );
    if (from >= until && typed === this.ends[0])
      until = Math.max(trace.until, from + trace.resolution);
    else if (from >= until) from = Math.min(trace.from, until - trace.resolution);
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
    fillElement(
      this.chips,
      selected.hasRange &&
        button(
          { class: "chip", title: "Select all the time again", "data-focus": "range" },
          () => state.set({ from: "", to: "" }),
          "range",
        ),
      selected.task &&
        button(
          { class: "chip", title: "Select all tasks again", "data-focus": "task" },
          () => state.set(taskChanges("thread", "")),
          selected.task.label,
        ),
      selected.warning && element("span", { class: "warning", role: "status" }, selected.warning),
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
