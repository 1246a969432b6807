/* The wait that is picked in the timeline, and the steps from it: along its thread, or to its waker. */
/** @import { Axis } from "./lanes.js" */
/** @import { State } from "./state.js" */
/** @import { Waits } from "./waits.js" */
import { button, element, fillElement } from "./dom.js";
import { selectRange, taskChanges } from "./selection.js";
import { trailText, waitEnding, waitHeadline } from "./wait_words.js";

export class WaitPanel {
  /** @param {Waits} waits @param {State} state @param {() => Axis} axis what the timeline shows */
  constructor(waits, state, axis) {
    this.waits = waits;
    this.state = state;
    this.axis = axis;
    this.element = element("div", { id: "wait", tabindex: "-1", "aria-live": "polite" });
  }

  /** After a step to the waker, `thread` and `time` are that one's, at the wake-up. */
  get place() {
    const { waits, state } = this;
    const wait = state.index("wait", waits.series.step);
    if (wait < 0) return undefined;
    const { ending, waker } = waits.story(wait);
    const { from, until } = waits.span(wait);
    const isAtWaker = ending === "thread" && state.text("at") === "waker";
    return isAtWaker
      ? { wait, isAtWaker, thread: waker, time: until }
      : { wait, isAtWaker, thread: waits.thread(wait), time: from };
  }

  /** Moves a zoomed timeline, if that stretch is out of its sight. @param {{from: number, until: number}} stretch
   * @returns {Record<string, number>} */
  panChanges({ from, until }) {
    const axis = this.axis();
    if (until >= axis.from && from <= axis.until) return {};
    const width = axis.until - axis.from;
    const left = Math.max((until < axis.from ? until : from) - width / 2, 0);
    return { left, right: left + width };
  }

  /** @param {number | undefined} wait */
  pick(wait, isSmallStep = false) {
    if (wait !== undefined)
      this.state.set({ wait, at: "", ...this.panChanges(this.waits.span(wait)) }, isSmallStep);
  }

  /** With a lock chosen, only its waits count. @param {number} thread @param {number} direction @param {number} start if no wait of that thread is picked */
  neighbour(thread, direction, start) {
    const { place, waits } = this;
    const lock = place?.isAtWaker ? -1 : this.state.index("lock", waits.trace.locks);
    return waits.beside(thread, place?.thread === thread ? place.time : start, direction, lock);
  }

  /** Selects the waker too, so that the rest of the page shows what that did. */
  stepToWaker() {
    const { place, waits } = this;
    if (!place || waits.story(place.wait).ending !== "thread") return;
    const { until } = waits.span(place.wait);
    this.state.set({
      at: "waker",
      ...taskChanges("thread", waits.story(place.wait).waker),
      ...this.panChanges({ from: until, until }),
    });
  }

  /** @param {number} wait */
  zoomTo(wait) {
    const { from, until } = this.waits.span(wait);
    this.state.set({
      left: Math.max(from - (until - from), 0),
      right: until + (until - from),
    });
  }

  /** @param {NonNullable<WaitPanel["place"]>} place */
  steps({ wait, isAtWaker, thread, time }) {
    const { state } = this;
    const { ending, lock } = this.waits.story(wait);
    const { from, until } = this.waits.span(wait);
    /** @param {string} name @param {string} caption @param {unknown} isPossible @param {() => void} action */
    const step = (name, caption, isPossible, action) =>
      Boolean(isPossible) && button({ "data-focus": name, "data-repeats": "" }, action, caption);
    const [before, after] = [-1, 1].map((direction) => this.neighbour(thread, direction, time));
    return element(
      "div",
      { class: "tools" },
      isAtWaker
        ? step("onward", "Its wait before", before !== undefined, () => this.pick(before))
        : step("onward", "Go to the waker", ending === "thread", () => this.stepToWaker()),
      step("before", "Previous wait", !isAtWaker && before !== undefined, () =>
        this.pick(before, true),
      ),
      step("after", "Next wait", after !== undefined, () => this.pick(after, true)),
      step("zoom", "Zoom to the wait", true, () => this.zoomTo(wait)),
      step("range", "Select its time", true, () =>
        selectRange(this.waits.trace, state, from, until),
      ),
      step("lock", "Show this lock", lock >= 0 && state.text("lock") !== String(lock), () =>
        state.set({ lock }),
      ),
      step("close", "Close", true, () => state.set({ wait: "", at: "" })),
    );
  }

  show() {
    const { place, waits } = this;
    const { trace } = waits;
    if (!place) return fillElement(this.element);
    const story = waits.story(place.wait);
    const { from, until } = waits.span(place.wait);
    const trail = (/** @type {number} */ index) =>
      index > 0 && element("div", { class: "faint" }, `in ${trailText(trace, index)}`);
    fillElement(
      this.element,
      element(
        "div",
        {},
        element(place.isAtWaker ? "span" : "strong", {}, waitHeadline(waits, place.wait)),
        `, from ${from.toFixed(6)} s to ${until.toFixed(6)} s.`,
        trail(story.trail),
      ),
      element(
        "div",
        {},
        element(place.isAtWaker ? "strong" : "span", {}, waitEnding(trace, story)),
        trail(story.wakerTrail),
      ),
      this.steps(place),
    );
  }
}
