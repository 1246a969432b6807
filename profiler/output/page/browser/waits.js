/* A trace's waits one by one. A wait is the number of its cell in the series "waits". */
/** @import { Scope, Series, Story, Trace } from "./types.js" */
import { seriesNamed } from "./lanes.js";

export const NOBODY_SEEN = -1;

/** @type {Series} */
const NO_WAITS = {
  name: "waits",
  unit: 1,
  step: new Float64Array(),
  length: new Float64Array(),
  amount: new Float64Array(),
  count: new Uint32Array(),
  thread: new Uint32Array(),
  subject: new Uint32Array(),
};

export class Waits {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.series = seriesNamed(trace, "waits") ?? NO_WAITS;
    const { step, length, thread } = this.series;
    /** In order of time. Those shorter than a bin have no place of their own, and are left out.
     * @type {number[][]} */
    this.ofThread = trace.threads.map(() => []);
    /** @type {number[]} */
    this.stuck = [];
    for (let wait = 0; wait < step.length; wait++) {
      if (length[wait] > 0) this.ofThread[thread[wait]].push(wait);
      if (this.story(wait).ending === "stuck") this.stuck.push(wait);
    }
    for (const waits of this.ofThread) waits.sort((a, b) => step[a] - step[b]);
  }

  /** @param {number} wait @returns {Story} */
  story(wait) {
    return this.trace.stories[this.series.subject[wait]];
  }

  /** @param {number} wait */
  thread(wait) {
    return this.series.thread[wait];
  }

  /** @param {number} wait */
  seconds(wait) {
    return this.series.amount[wait] * this.series.unit;
  }

  /** @param {number} wait */
  span(wait) {
    const { step, length } = this.series;
    const { resolution } = this.trace;
    return { from: step[wait] * resolution, until: (step[wait] + length[wait]) * resolution };
  }

  /** All the time blocked on locks proper, which conditions are not. */
  lockSeconds() {
    return this.series.amount.reduce(
      (sum, _, wait) => sum + (this.story(wait).kind === "lock" ? this.seconds(wait) : 0),
      0,
    );
  }

  /** @param {number[]} waits @returns {number | undefined} */
  longestOf(waits) {
    return waits.length > 0
      ? waits.reduce((best, wait) => (this.seconds(wait) > this.seconds(best) ? wait : best))
      : undefined;
  }

  /** A thread's waits that touch a stretch of time. @param {number} thread @param {{from: number, until: number}} stretch */
  during(thread, { from, until }) {
    const { step, length } = this.series;
    const [first, past] = [from / this.trace.resolution, until / this.trace.resolution];
    return this.ofThread[thread].filter(
      (wait) => step[wait] <= past && step[wait] + length[wait] >= first,
    );
  }

  /** The wait at that time, or else the longest within the margin.
   * @param {number} thread @param {number} time @param {number} margin */
  near(thread, time, margin) {
    return (
      this.during(thread, { from: time, until: time })[0] ??
      this.longestOf(this.during(thread, { from: time - margin, until: time + margin }))
    );
  }

  /** The first to begin after that time, or the last before it.
   * @param {number} thread @param {number} time @param {number} direction 1 or -1 @param {number} lock -1 for any */
  beside(thread, time, direction, lock) {
    const fits = (/** @type {number} */ wait) =>
      (this.span(wait).from - time) * direction > 0 && (lock < 0 || this.story(wait).lock === lock);
    return this.ofThread[thread][direction > 0 ? "find" : "findLast"](fits);
  }

  /** The waits for a lock that touch the scope. @param {number} lock @param {Scope} [scope] */
  forLock(lock, scope) {
    const { step, length, thread } = this.series;
    const found = [];
    for (let wait = 0; wait < step.length; wait++)
      if (
        this.story(wait).lock === lock &&
        (!scope ||
          (scope.threads[thread[wait]] &&
            step[wait] < scope.until &&
            step[wait] + Math.max(length[wait], 1) > scope.from))
      )
        found.push(wait);
    return found;
  }

  /** The thread that released the lock, or NOBODY_SEEN. A wait whose lock is only estimated names nobody.
   * @param {number} wait */
  releaser(wait) {
    const { ending, waker, isEstimated } = this.story(wait);
    return ending === "thread" && !isEstimated ? waker : NOBODY_SEEN;
  }
}
