/* Selects a range on the timeline, by dragging or from the keyboard, and shades what lies outside. */
/** @import { Axis } from "./lanes.js" */
/** @import { Selected } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { Trace } from "./types.js" */
import { element } from "./dom.js";
import { isPlainKey } from "./keys.js";
import { selectRange } from "./selection.js";

export class RangePicker {
  /**
   * @param {Trace} trace @param {State} state @param {HTMLElement} area in which its canvases lie
   * @param {HTMLCanvasElement} ruler the one that takes keys
   * @param {(canvas: Element, time: number, y: number) => void} click
   */
  constructor(trace, state, area, ruler, click) {
    this.trace = trace;
    this.state = state;
    this.ruler = ruler;
    /** @type {Axis} */
    this.axis = { from: trace.from, until: trace.until, columns: 1 };
    this.range = [trace.from, trace.until];
    this.hasDragged = false;
    this.shade = element("div", { class: "shade" }, element("div"));
    area.append(this.shade);
    area.addEventListener("pointerdown", (event) => {
      if (event.target instanceof HTMLCanvasElement && event.button === 0)
        this.drag(event, event.target);
    });
    area.addEventListener("click", (event) => {
      if (event.target instanceof HTMLCanvasElement && event.detail < 2 && !this.hasDragged)
        click(event.target, this.timeAt(event), event.offsetY);
    });
    ruler.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {MouseEvent} event */
  timeAt({ clientX }) {
    const { left, width } = this.ruler.getBoundingClientRect();
    return (
      this.axis.from +
      Math.min(Math.max((clientX - left) / width, 0), 1) * (this.axis.until - this.axis.from)
    );
  }

  /** @param {PointerEvent} start @param {HTMLCanvasElement} canvas */
  drag(start, canvas) {
    const stop = new AbortController();
    const hasMoved = (/** @type {PointerEvent} */ event) =>
      Math.abs(event.clientX - start.clientX) > 3;
    canvas.setPointerCapture(start.pointerId);
    canvas.addEventListener(
      "pointermove",
      (event) => hasMoved(event) && this.place(this.timeAt(start), this.timeAt(event)),
      stop,
    );
    canvas.addEventListener("lostpointercapture", () => stop.abort(), stop);
    canvas.addEventListener(
      "pointerup",
      (event) => {
        this.hasDragged = hasMoved(event);
        if (this.hasDragged)
          selectRange(this.trace, this.state, this.timeAt(start), this.timeAt(event));
      },
      stop,
    );
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { from, until } = this.axis;
    const step = ((until - from) / 50) * (event.key === "ArrowLeft" ? -1 : 1);
    const [first, last] = this.range;
    const isInSight = last > from && first < until;
    if (!isPlainKey(event)) return;
    if (event.key === "Escape") this.state.set({ from: "", to: "" });
    else if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    else if (event.shiftKey && isInSight)
      selectRange(
        this.trace,
        this.state,
        first,
        Math.min(Math.max(last + step, first + Math.abs(step)), until),
        true,
      );
    else if (this.shade.hidden || !isInSight)
      selectRange(this.trace, this.state, from, from + (until - from) / 10, true);
    else {
      const shift =
        step < 0
          ? Math.max(step, Math.min(from - first, 0))
          : Math.min(step, Math.max(until - last, 0));
      selectRange(this.trace, this.state, first + shift, last + shift, true);
    }
    event.preventDefault();
  }

  /** @param {number} one @param {number} other */
  place(one, other) {
    const [left, right] = [Math.min(one, other), Math.max(one, other)].map(
      (time) => (time - this.axis.from) / (this.axis.until - this.axis.from),
    );
    this.shade.hidden = false;
    this.shade.style.cssText = `--left: ${left * 100}%; --width: ${(right - left) * 100}%; width: ${this.ruler.clientWidth}px`;
  }

  /** @param {Selected} selected @param {Axis} axis */
  show({ from, until, hasRange }, axis) {
    this.axis = axis;
    this.range = [from, until];
    this.place(from, until);
    this.shade.hidden = !hasRange;
  }
}
