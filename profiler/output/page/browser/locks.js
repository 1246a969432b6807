/* The locks, and for one of them the threads and stacks that waited for it and those that released it. */
/** @import { State } from "./state.js" */
/** @import { Timeline } from "./timeline.js" */
/** @import { Scope, Series } from "./types.js" */
/** @import { Waits } from "./waits.js" */
import { barCell, button, element, fillElement, section, table, tableRow } from "./dom.js";
import { formatCount, formatPlace, formatSeconds, formatShare } from "./format.js";
import { keepOneTabStop, moveByArrows } from "./keys.js";
import { seriesNamed } from "./lanes.js";
import { lockThreads } from "./lock_threads.js";
import { processLabel } from "./selection.js";
import { sumBySubject } from "./sums.js";

const LOCKS_SHOWN = 100;
const LOCK_STACKS_SHOWN = 5;

export class LockSection {
  /** @param {Waits} waits @param {State} state @param {Timeline} timeline */
  constructor(waits, state, timeline) {
    this.waits = waits;
    this.trace = waits.trace;
    this.timeline = timeline;
    this.state = state;
    this.list = element("div", { id: "lock-list", class: "scroller" });
    this.detail = element("div", { id: "lock-detail" });
    moveByArrows(this.list);
    this.element = section(
      "locks",
      "Locks",
      [
        element(
          "span",
          { class: "faint" },
          "Click one to see its waits in the timeline. Conditions come last: waiting for work is no contention.",
        ),
      ],
      element("div", { class: "pair" }, this.list, this.detail),
    );
  }

  /** Rows open in the timeline above, which must not move the table from under the pointer. @param {number} lock */
  choose(lock) {
    const { top } = this.element.getBoundingClientRect();
    this.state.set({ lock });
    scrollBy(0, this.element.getBoundingClientRect().top - top);
  }

  /** By use of a lock. @param {Series | undefined} series @param {Scope} scope */
  sum(series, scope) {
    const [times, counts] = [
      new Float64Array(this.trace.lockUses.length),
      new Float64Array(this.trace.lockUses.length),
    ];
    if (series) sumBySubject(series, scope, times, counts);
    return { times, counts };
  }

  /** @param {string} lead @param {Float64Array} times @param {number} lock */
  stacksOf(lead, times, lock) {
    const { lockUses, tree } = this.trace;
    const uses = [...times.keys()]
      .filter((use) => times[use] > 0 && lockUses[use][0] === lock)
      .sort((a, b) => times[b] - times[a]);
    const total = uses.reduce((sum, use) => sum + times[use], 0);
    return uses.slice(0, LOCK_STACKS_SHOWN).map((use, rank) => {
      const frames = lockUses[use][1].map(([index, place, isInlined]) =>
        element(
          "li",
          {},
          element(isInlined ? "em" : "span", {}, tree.functions[index].name),
          element(
            "span",
            { class: "faint path" },
            element("bdi", {}, formatPlace(tree.places[place]) || tree.functions[index].module),
          ),
        ),
      );
      const heading = element(
        "summary",
        {},
        `${lead}: ${formatShare(times[use], total)}, ${formatSeconds(times[use])}`,
      );
      return element(
        "details",
        { open: rank === 0 ? "" : undefined },
        heading,
        frames.length > 0
          ? element("ol", { class: "stack" }, ...frames)
          : "This stack is too light to be in the page; `truecycle report --view locks` has it.",
      );
    });
  }

  /** @param {Scope} scope */
  show(scope) {
    const { trace, state } = this;
    const waiters = this.sum(seriesNamed(trace, "waiters"), scope);
    const [times, counts] = [
      new Float64Array(trace.locks.length),
      new Float64Array(trace.locks.length),
    ];
    trace.lockUses.forEach(([lock], use) => {
      times[lock] += waiters.times[use];
      counts[lock] += waiters.counts[use];
    });
    const isIdle = (/** @type {number} */ lock) => Number(trace.locks[lock].kind !== "lock");
    const ranked = [...times.keys()]
      .filter((lock) => times[lock] > 0)
      .sort((a, b) => isIdle(a) - isIdle(b) || times[b] - times[a]);
    const named = state.index("lock", trace.locks);
    const chosen = named < 0 ? ranked[0] : named;
    const rows = ranked.slice(0, LOCKS_SHOWN).map((lock) => {
      const { name, kind, process } = trace.locks[lock];
      const choose = button(
        { class: "link", "data-focus": `lock ${lock}`, "data-row": "" },
        () => this.choose(lock),
        name,
      );
      const row = tableRow(
        barCell(formatSeconds(times[lock]), isIdle(lock) ? 0 : times[lock] / times[ranked[0]]),
        formatCount(counts[lock]),
        element("td", { class: "name" }, choose),
        kind,
        element("td", { class: "module" }, processLabel(trace, process)),
      );
      row.classList.toggle("chosen", lock === chosen);
      return row;
    });
    fillElement(
      this.list,
      table(
        ["Waited", "Waits", "Lock", "Kind", element("th", { class: "module" }, "Process")],
        rows,
        2,
      ),
      ranked.length > LOCKS_SHOWN &&
        element(
          "p",
          { class: "faint" },
          `${formatCount(ranked.length - LOCKS_SHOWN)} more are left out.`,
        ),
    );
    keepOneTabStop(this.list);
    if (chosen === undefined)
      return fillElement(this.detail, "No thread waited for a lock in this selection.");
    const released = this.stacksOf(
      "Released in",
      this.sum(seriesNamed(trace, "wakers"), scope).times,
      chosen,
    );
    fillElement(
      this.detail,
      element("h3", {}, trace.locks[chosen].name),
      ...lockThreads(this.waits, chosen, scope, (wait) => this.timeline.goTo(wait)),
      ...this.stacksOf("Waited for in", waiters.times, chosen),
      ...released,
    );
  }
}
