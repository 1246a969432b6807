/* The timeline: all CPUs, marks, counter rates, and a row for each process and thread. */
/** @import { Content } from "./dom.js" */
/** @import { Layer } from "./lane_drawing.js" */
/** @import { Axis } from "./lanes.js" */
/** @import { Selected } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { TaskRow } from "./task_rows.js" */
/** @import { Trace } from "./types.js" */
import { hideTooltip, redrawOnChange, showTooltip } from "./canvas.js";
import { button, element, fillElement, legend, section } from "./dom.js";
import { formatCount, formatLarge, formatSeconds } from "./format.js";
import { drawLane, drawMarks, drawRuler } from "./lane_drawing.js";
import { cpuSeries, laneRates, seriesNamed, unknownSpans } from "./lanes.js";
import { RangePicker } from "./range_picker.js";
import { processLabel, selectRange, threadLabel } from "./selection.js";
import { TaskRows } from "./task_rows.js";

/** @param {Float32Array[]} stacked */
function peakOf(stacked) {
  return stacked[0].reduce(
    (peak, _, column) =>
      Math.max(
        peak,
        stacked.reduce((sum, rates) => sum + rates[column], 0),
      ),
    0,
  );
}

export class Timeline {
  /** @param {Trace} trace @param {State} state */
  constructor(trace, state) {
    this.trace = trace;
    this.state = state;
    this.tasks = new TaskRows(trace);
    /** @type {Selected | undefined} */
    this.selected = undefined;
    this.zoom = "";
    /** @type {Axis} */
    this.axis = { from: 0, until: 0, columns: 0 };
    /** What a click or the pointer's rest on a canvas does.
     * @type {WeakMap<Element, {click?: (time: number) => void, describe: (time: number) => string}>} */
    this.behaviours = new WeakMap();

    this.ruler = element("canvas", {
      tabindex: "0",
      role: "application",
      "aria-label":
        "Time. Arrow keys move the range, with Shift they resize it, and Escape clears it.",
    });
    this.head = element("div");
    this.body = element("div", { class: "tasks" });
    const area = element(
      "div",
      { class: "timeline" },
      element("div", { class: "lane" }, element("span"), this.ruler),
      this.head,
      this.body,
    );
    this.picker = new RangePicker(trace, state, area, this.ruler, (canvas, time) =>
      this.behaviours.get(canvas)?.click?.(time),
    );
    area.addEventListener("pointerleave", hideTooltip);
    area.addEventListener("pointermove", (event) => {
      const time = this.picker.timeAt(event);
      const text =
        event.target instanceof Element &&
        !event.buttons &&
        this.behaviours.get(event.target)?.describe(time);
      showTooltip(
        event.clientX,
        event.clientY,
        ...(text ? [text, element("div", { class: "faint" }, `at ${time.toFixed(4)} s`)] : []),
      );
    });
    redrawOnChange(area, () => this.draw());
    this.tools = element("span", { class: "tools push" });
    this.element = section(
      "timeline",
      "Timeline",
      [
        element(
          "span",
          { class: "faint" },
          "Drag to select a range; click a row to select it. Row times are of the whole trace.",
        ),
        this.tools,
      ],
      area,
      element("footer", {}, ...this.remarks()),
    );
  }

  /** @returns {Content[]} */
  remarks() {
    const { trace } = this;
    /** @type {[string, string, unknown][]} */
    const entries = [
      ["running", "running", true],
      ["unsampled", "running, not sampled", cpuSeries(trace)[1].step.length],
      ["runnable", "runnable", seriesNamed(trace, "runnable")],
      ["blocked", "blocked", seriesNamed(trace, "blocked")],
      [
        "unknown",
        "not known: samples lost or counter stopped",
        trace.sources.some((source) => unknownSpans(trace, source).length),
      ],
    ];
    return [
      legend(entries.filter((entry) => entry[2]).map(([kind, meaning]) => [kind, meaning])),
      trace.isBinned &&
        element(
          "span",
          { id: "binned" },
          `This trace is large, so time is in bins of ${formatSeconds(trace.resolution)}.`,
        ),
      trace.markCount > trace.marks.length &&
        element(
          "span",
          {},
          `Of ${formatCount(trace.markCount)} marks, the first ${formatCount(trace.marks.length)} are shown.`,
        ),
    ];
  }

  /** The layers of each lane. @param {Int32Array} laneOf @param {number} lanes @param {boolean} withBlocked @returns {Layer[][]} */
  layersOf(laneOf, lanes, withBlocked) {
    const { trace, axis } = this;
    const [samples, unsampled] = cpuSeries(trace);
    const parts = [
      { series: samples, colour: "running", least: samples.unit },
      { series: unsampled, colour: "running", isHatched: true },
      { series: seriesNamed(trace, "runnable"), colour: "runnable" },
      { series: withBlocked ? seriesNamed(trace, "blocked") : undefined, colour: "blocked" },
    ].flatMap(({ series, least = 0, ...look }) =>
      series && lanes
        ? [
            {
              all: laneRates(
                series,
                laneOf,
                lanes,
                axis,
                trace.resolution,
                Math.max(least, trace.resolution),
              ),
              ...look,
            },
          ]
        : [],
    );
    return Array.from({ length: lanes }, (_, lane) =>
      parts.map(({ all, ...look }) => ({
        rates: all.subarray(lane * axis.columns, (lane + 1) * axis.columns),
        ...look,
      })),
    );
  }

  /** @param {number} time */
  columnAt(time) {
    const { from, until, columns } = this.axis;
    return Math.min(Math.floor(((time - from) / (until - from)) * columns), columns - 1);
  }

  /** @param {Layer[]} layers @param {number} height @param {number} top @param {string} name @param {() => void} [click] */
  cpuCanvas(layers, height, top, name, click) {
    const canvas = element("canvas", { role: "img", "aria-label": `CPU use of ${name}` });
    const unknown = unknownSpans(this.trace, this.trace.sources[0]);
    drawLane(canvas, this.ruler.clientWidth, height, this.axis, layers, top, unknown);
    this.behaviours.set(canvas, {
      click,
      describe: (time) => {
        const [running, unsampled, ...rest] = layers.map(({ rates }) => rates[this.columnAt(time)]);
        const others = rest
          .map((rate, index) => `, ${rate.toFixed(2)} ${layers[index + 2].colour}`)
          .join("");
        const isUnknown = unknown.some(([from, until]) => time >= from && time <= until);
        return `${name}: ${isUnknown ? "samples are missing here; at least " : ""}${(running + unsampled).toFixed(2)} running${others}`;
      },
    });
    return canvas;
  }

  /** @param {Content} label @param {string} figure @param {HTMLCanvasElement} canvas */
  lane(label, figure, canvas) {
    return element(
      "div",
      { class: "lane" },
      element("span", {}, element("span", { class: "name" }, label), element("small", {}, figure)),
      canvas,
    );
  }

  marksLane() {
    const { trace, state } = this;
    const canvas = element("canvas", { role: "img", "aria-label": "Marks" });
    const markAt = (/** @type {number} */ time) => {
      const margin = ((this.axis.until - this.axis.from) / this.ruler.clientWidth) * 4;
      return trace.marks.findLast(
        ({ from, until }) => time >= from - margin && time <= until + margin,
      );
    };
    drawMarks(canvas, this.ruler.clientWidth, this.axis, trace.marks);
    this.behaviours.set(canvas, {
      describe: (time) => markAt(time)?.text ?? "",
      click: (time) => {
        const mark = markAt(time);
        if (mark && mark.until > mark.from) selectRange(trace, state, mark.from, mark.until);
      },
    });
    return this.lane("Marks", formatCount(trace.markCount), canvas);
  }

  /** @param {Trace["sources"][0]} source */
  counterLane(source) {
    const { name, parts } = source;
    const unknown = unknownSpans(this.trace, source);
    const { trace, axis } = this;
    const rates = laneRates(
      trace.series[parts[0]],
      new Int32Array(trace.threads.length),
      1,
      axis,
      trace.resolution,
      Math.max(4 * cpuSeries(trace)[0].unit, trace.resolution),
    );
    const canvas = element("canvas", { role: "img", "aria-label": `Rate of ${name}` });
    const peak = peakOf([rates]);
    drawLane(
      canvas,
      this.ruler.clientWidth,
      22,
      axis,
      [{ rates, colour: "counter" }],
      peak,
      unknown,
    );
    this.behaviours.set(canvas, {
      describe: (time) =>
        unknown.some(([from, until]) => time >= from && time <= until)
          ? `${name}: not known here`
          : `${name}: ${formatLarge(rates[this.columnAt(time)])} a second`,
      click: () => this.state.set({ source: name }),
    });
    return this.lane(name, peak > 0 ? `≤ ${formatLarge(peak)}/s` : "no samples", canvas);
  }

  /** @param {TaskRow} row @param {Layer[]} layers */
  taskLane({ kind, index, amount }, layers) {
    const { trace, state, tasks } = this;
    const name = kind === "process" ? processLabel(trace, index) : threadLabel(trace, index);
    const select = () =>
      state.set({
        process: "",
        thread: "",
        [kind]: state.text(kind) === String(index) ? "" : index,
      });
    const title = (kind === "process" && trace.processes[index].command) || name;
    const top =
      kind === "process"
        ? Math.max(1, Math.round(peakOf(layers.slice(0, 3).map(({ rates }) => rates))))
        : 1;
    const lane = this.lane(
      button(
        { "data-task": `${kind} ${index}`, "data-focus": `${kind} ${index}`, title },
        select,
        name,
      ),
      formatSeconds(amount),
      this.cpuCanvas(layers, kind === "process" ? 22 : 16, top, name, select),
    );
    const toggle = () => {
      tasks.toggle(index);
      this.draw();
    };
    const canOpen = kind === "process" && tasks.threadsOf[index].length > 1;
    lane.classList.add(kind);
    lane.firstElementChild?.prepend(
      canOpen
        ? button(
            {
              class: "opener",
              "aria-expanded": String(tasks.listed.has(index)),
              "aria-label": `Threads of ${name}`,
              "data-focus": `open ${index}`,
            },
            toggle,
          )
        : element("i", { class: "opener" }),
    );
    return lane;
  }

  /** @param {TaskRow} row */
  moreLane({ index, amount }) {
    const more = () => {
      this.tasks.listMore(index);
      this.draw();
    };
    return element(
      "div",
      { class: "more" },
      button(
        { "data-focus": `more ${index}` },
        more,
        `${formatCount(amount)} more ${index < 0 ? "processes" : "threads"}`,
      ),
    );
  }

  taskLanes() {
    const rows = this.tasks.rows();
    const [processes, threads] = ["process", "thread"].map(
      (kind) =>
        new Map(rows.filter((row) => row.kind === kind).map(({ index }, lane) => [index, lane])),
    );
    /* A process with one thread is that thread, and shows its waits. */
    const processLayers = this.layersOf(
      Int32Array.from(this.trace.threads, ({ process }) => processes.get(process) ?? -1),
      processes.size,
      true,
    );
    const threadLayers = this.layersOf(
      Int32Array.from(this.trace.threads, (_, thread) => threads.get(thread) ?? -1),
      threads.size,
      true,
    );
    return rows.map((row) => {
      if (row.kind === "more") return this.moreLane(row);
      if (row.kind === "thread")
        return this.taskLane(row, threadLayers[threads.get(row.index) ?? 0]);
      return this.taskLane(
        row,
        processLayers[processes.get(row.index) ?? 0].slice(
          0,
          this.tasks.threadsOf[row.index].length > 1 ? 3 : 4,
        ),
      );
    });
  }

  draw() {
    const { trace, state } = this;
    const width = this.ruler.clientWidth;
    const [from, until] = [
      Math.max(state.number("left", 0), trace.from),
      Math.min(state.number("right", Infinity), trace.until),
    ];
    const span =
      until - from >= trace.resolution / 2
        ? { from, until }
        : { from: trace.from, until: trace.until };
    /* A column holds a few samples, so that a steady thread looks steady. */
    const fitting = (span.until - span.from) / (3 * cpuSeries(trace)[0].unit || trace.resolution);
    this.axis = {
      ...span,
      columns: Math.round(Math.min(width / 2, Math.max(fitting, width / 12))) || 1,
    };
    drawRuler(this.ruler, width, this.axis);
    const [all] = this.layersOf(new Int32Array(trace.threads.length), 1, false);
    const peak = peakOf(all.map(({ rates }) => rates));
    const top = peak > 0.9 ? Math.ceil(peak - 0.15) : peak;
    fillElement(
      this.head,
      this.lane("All", `≤ ${top.toPrecision(2)} CPUs`, this.cpuCanvas(all, 44, top, "all")),
      trace.marks.length > 0 && this.marksLane(),
      ...trace.sources
        .filter(({ isCounter }) => isCounter)
        .map((source) => this.counterLane(source)),
    );
    fillElement(this.body, ...this.taskLanes());
    this.showSelection();
  }

  showSelection() {
    const { selected, state } = this;
    if (!selected) return;
    this.picker.show(selected, this.axis);
    const chosen =
      selected.thread < 0 ? `process ${selected.process}` : `thread ${selected.thread}`;
    for (const each of this.body.querySelectorAll("[data-task]"))
      each.setAttribute("aria-pressed", String(each.getAttribute("data-task") === chosen));
    fillElement(
      this.tools,
      selected.hasRange &&
        button(
          { "data-focus": "zoom" },
          () => state.set({ left: selected.from, right: selected.until }),
          "Zoom to range",
        ),
      state.text("left") &&
        button({ "data-focus": "unzoom" }, () => state.set({ left: "", right: "" }), "Show all"),
    );
  }

  /** A new selection only moves the shade. @param {Selected} selected */
  show(selected) {
    const zoom = `${this.state.text("left")} ${this.state.text("right")}`;
    const isRevealed = this.tasks.reveal(selected);
    this.selected = selected;
    if (zoom === this.zoom && !isRevealed) this.showSelection();
    else this.draw();
    this.zoom = zoom;
  }
}
