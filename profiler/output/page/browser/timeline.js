/* The timeline: all CPUs, marks, counter rates, and a row for each process and thread. */
/** @import { Content } from "./dom.js" */
/** @import { Axis } from "./lanes.js" */
/** @import { Selected } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { Scene } from "./task_canvas.js" */
/** @import { Behaviours, Source, Trace } from "./types.js" */
/** @import { Waits } from "./waits.js" */
import { freshContext, hideTooltip, redrawOnChange, showTooltip } from "./canvas.js";
import { button, element, fillElement, laneElement, legend, section } from "./dom.js";
import { formatCount, formatLarge, formatSeconds } from "./format.js";
import { isPlainKey, keepOneTabStop, moveByArrows } from "./keys.js";
import { drawLayers, drawRuler, drawUnknown } from "./lane_drawing.js";
import { layersOf, peakOf, rateAt } from "./lane_layers.js";
import { cpuSeries, laneRates, seriesNamed, unknownSpans } from "./lanes.js";
import { marksLane } from "./marks_lane.js";
import { RangePicker } from "./range_picker.js";
import { describeThreads, drawThreads } from "./task_canvas.js";
import { TaskLanes } from "./task_lanes.js";
import { waitLegend } from "./wait_looks.js";
import { WaitPanel } from "./wait_panel.js";
import { NO_WAKERS } from "./wait_words.js";

/** @param {Trace} trace @returns {Content[]} */
function timelineRemarks(trace) {
  const hasWaits = trace.stories.length > 1;
  /** @type {[string, string, unknown][]} */
  const entries = [
    ["running", "running", true],
    ["unsampled", "running, not sampled", cpuSeries(trace)[1].step.length],
    ["runnable", "runnable", seriesNamed(trace, "runnable")],
    [
      "unknown",
      "not known: samples lost or counter stopped",
      trace.sources.some((source) => unknownSpans(trace, source).length),
    ],
  ];
  return [
    legend(entries.filter((entry) => entry[2]).map(([kind, meaning]) => [kind, meaning])),
    waitLegend(trace.stories),
    trace.stories.some(({ isEstimated }) => isEstimated) &&
      element(
        "span",
        {},
        "Some waits have no stack, and take the kind of a like wait. Their labels end in ?",
      ),
    hasWaits && !trace.hasWakers && element("span", {}, NO_WAKERS),
    trace.isBinned &&
      element(
        "span",
        { id: "binned" },
        `This trace is large, so time is in bins of ${formatSeconds(trace.resolution)}.`,
        hasWaits && " Shorter waits are summed and cannot be picked; export a --range for those.",
      ),
    trace.markCount > trace.marks.length &&
      element(
        "span",
        {},
        `Of ${formatCount(trace.markCount)} marks, the first ${formatCount(trace.marks.length)} are shown.`,
      ),
  ];
}

export class Timeline {
  /** @param {Waits} waits @param {State} state */
  constructor(waits, state) {
    const { trace } = waits;
    this.trace = trace;
    this.state = state;
    /** @type {Selected | undefined} */
    this.selected = undefined;
    this.drawn = "";
    /** @type {Scene} */
    this.scene = { waits, axis: this.axisOf(1), width: 0, lock: NaN, lockWaits: [] };
    /** @type {Behaviours} */
    this.behaviours = new WeakMap();
    this.panel = new WaitPanel(waits, state, () => this.scene.axis);
    this.lanes = new TaskLanes(this.panel, state, this.behaviours, () => this.draw());
    this.ruler = element("canvas", {
      tabindex: "0",
      role: "application",
      "aria-label":
        "Time. Arrow keys move the range, with Shift they resize it, and Escape clears it.",
    });
    this.head = element("div");
    const area = element(
      "div",
      { class: "timeline" },
      element("div", { class: "lane" }, element("span"), this.ruler),
      this.head,
      this.lanes.element,
    );
    this.picker = new RangePicker(trace, state, area, this.ruler, (canvas, time, y) =>
      this.behaviours.get(canvas)?.click?.(time, y),
    );
    this.tools = element("span", { class: "tools push" });
    const hint =
      trace.stories.length > 1
        ? "Drag to select a range. Click a name or a wait; W steps to its waker."
        : "Drag to select a range; click a row to select it.";
    this.element = section(
      "timeline",
      "Timeline",
      [
        element("span", { class: "faint" }, `${hint} Row times are CPU time of the whole trace.`),
        this.tools,
      ],
      area,
      element("footer", {}, ...timelineRemarks(trace)),
      this.panel.element,
    );
    this.listen(area);
  }

  /** @param {HTMLElement} area */
  listen(area) {
    area.addEventListener("pointerleave", hideTooltip);
    area.addEventListener("pointermove", (event) => {
      const time = this.picker.timeAt(event);
      const behaviour = event.target instanceof Element && this.behaviours.get(event.target);
      const lines = behaviour && !event.buttons ? behaviour.describe(time, event.offsetY) : [];
      if (lines.length > 0)
        lines.push(element("div", { class: "faint" }, `at ${time.toFixed(4)} s`));
      showTooltip(event.clientX, event.clientY, ...lines);
    });
    this.element.addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() !== "w" || !isPlainKey(event)) return;
      this.panel.stepToWaker();
      this.lanes.focusOn(this.panel.place?.thread ?? -1);
    });
    moveByArrows(this.lanes.element);
    redrawOnChange(area, () => this.draw());
  }

  /** Picks a wait, and brings the page and the keyboard there. @param {number} wait */
  goTo(wait) {
    this.panel.pick(wait);
    this.element.scrollIntoView({ block: "nearest" });
    this.lanes.focusOn(this.scene.waits.thread(wait));
  }

  /** @param {Source} source */
  counterLane(source) {
    const { trace } = this;
    const { axis, width } = this.scene;
    const { name, parts } = source;
    const unknown = unknownSpans(trace, source);
    const rates = laneRates(
      trace.series[parts[0]],
      { laneOf: new Int32Array(trace.threads.length), lanes: 1, groups: 1 },
      axis,
      trace.resolution,
      Math.max(4 * trace.period, trace.resolution),
    );
    const canvas = element("canvas", { role: "img", "aria-label": `Rate of ${name}` });
    const band = { width, y: 0, height: 22, top: peakOf([{ rates }]) };
    const context = freshContext(canvas, width, band.height);
    drawLayers(context, [{ name, rates, colour: "counter" }], band);
    drawUnknown(context, axis, band, unknown);
    this.behaviours.set(canvas, {
      describe: (time) => [
        unknown.some(([from, until]) => time >= from && time <= until)
          ? `${name}: not known here`
          : `${name}: ${formatLarge(rateAt(axis, { rates }, time))} a second`,
      ],
      click: () => this.state.set({ source: name }),
    });
    return laneElement(name, band.top > 0 ? `≤ ${formatLarge(band.top)}/s` : "no samples", canvas);
  }

  allLane() {
    const { trace, scene } = this;
    const [layers] = layersOf(
      trace,
      [[...trace.threads.keys()]],
      scene.axis,
      scene.width,
      scene.lock,
    );
    const peak = peakOf([...layers.running, ...layers.runnable]);
    const top = peak > 0.9 ? Math.ceil(peak - 0.15) : peak;
    const canvas = element("canvas", { role: "img", "aria-label": "CPU use of all" });
    drawThreads(canvas, scene, layers, 44, top);
    this.behaviours.set(canvas, {
      describe: (time) => describeThreads(scene, "all", [], layers, time),
    });
    const unit = layers.runnable.length > 0 ? "threads" : "CPUs";
    return laneElement("All", `≤ ${top < 100 ? top.toPrecision(2) : top} ${unit}`, canvas);
  }

  /** @param {number} width @returns {Axis & {isAmiss: boolean}} the latter if the zoom misses the trace */
  axisOf(width) {
    const { trace, state } = this;
    const left = Math.max(state.number("left", 0), trace.from);
    const right = Math.min(state.number("right", Infinity), trace.until);
    const fits = right - left >= trace.resolution / 2;
    const [from, until] = fits ? [left, right] : [trace.from, trace.until];
    /* A column holds a few samples, so that a steady thread looks steady. */
    const fitting = (until - from) / (3 * trace.period || trace.resolution);
    const columns = Math.round(Math.min(width / 2, Math.max(fitting, width / 12))) || 1;
    return { from, until, columns, isAmiss: !fits && state.text("left") !== "" };
  }

  draw() {
    const { trace, state } = this;
    const width = Math.max(this.ruler.clientWidth, 1);
    const axis = this.axisOf(width);
    this.scene = { ...this.scene, axis, width };
    drawRuler(this.ruler, width, axis);
    fillElement(
      this.head,
      this.allLane(),
      trace.marks.length > 0 && marksLane(trace, state, this.behaviours, axis, width),
      ...trace.sources
        .filter(({ isCounter }) => isCounter)
        .map((source) => this.counterLane(source)),
    );
    this.lanes.draw(this.scene);
    this.showSelection();
  }

  /** @param {Selected} selected */
  zoomWarning({ hasRange, from, until }) {
    const axis = this.axisOf(1);
    if (axis.isAmiss) return "The zoom lies outside the trace, so all is shown.";
    if (!hasRange) return "";
    if (until <= axis.from || from >= axis.until) return "The range lies outside the zoom.";
    const margin = this.trace.resolution;
    return from < axis.from - margin || until > axis.until + margin
      ? "The range goes on beyond the zoom."
      : "";
  }

  showSelection() {
    const { selected, state, scene, trace } = this;
    if (!selected) return;
    this.picker.show(selected, scene.axis);
    this.lanes.showSelection(selected, scene);
    keepOneTabStop(this.lanes.element);
    this.panel.show();
    const warning = this.zoomWarning(selected);
    fillElement(
      this.tools,
      warning && element("span", { class: "warning", role: "status" }, warning),
      scene.lock >= 0 &&
        button(
          { class: "chip", title: "Show all waits again", "data-focus": "lock" },
          () => state.set({ lock: "" }),
          `Waits for ${trace.locks[scene.lock].name}${trace.hasWakers ? "; ▲ released" : ""}`,
        ),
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
    const { state, scene } = this;
    const lock = state.index("lock", this.trace.locks);
    if (lock !== scene.lock) {
      this.scene = { ...scene, lock, lockWaits: lock < 0 ? [] : scene.waits.forLock(lock) };
      this.lanes.favour(this.scene.lockWaits);
    }
    const wanted = `${state.text("left")} ${state.text("right")} ${lock}`;
    const isRevealed = this.lanes.reveal(selected);
    this.selected = selected;
    if (wanted === this.drawn && !isRevealed) this.showSelection();
    else this.draw();
    this.drawn = wanted;
  }
}
