/* Which threads waited for a lock, and which released it to them. */
/** @import { Content } from "./dom.js" */
/** @import { Scope, Trace } from "./types.js" */
/** @import { Waits } from "./waits.js" */
import { barCell, button, element, table, tableRow } from "./dom.js";
import { formatCount, formatSeconds } from "./format.js";
import { seriesNamed } from "./lanes.js";
import { threadLabel } from "./selection.js";
import { partWithin } from "./sums.js";
import { NO_WAKERS } from "./wait_words.js";
import { NOBODY_SEEN } from "./waits.js";

const LOCK_THREADS_SHOWN = 8;

/** In place of a thread that released it. */
const LOCK_IS_ESTIMATED = -2;

/** @param {Trace} trace @param {number} thread */
function tallyLabel(trace, thread) {
  if (thread === LOCK_IS_ESTIMATED) return "not known: the lock is estimated";
  return thread === NOBODY_SEEN ? "not seen, or not released" : threadLabel(trace, thread);
}

/** @typedef {{time: number, count: number, waits: number[]}} Tally */

/** @param {Map<number, Tally>} tallies @param {number} thread */
function tallyOf(tallies, thread) {
  const tally = tallies.get(thread) ?? { time: 0, count: 0, waits: [] };
  tallies.set(thread, tally);
  return tally;
}

/** The times are those of the table of locks, which last until the thread runs again.
 * @param {Waits} waits @param {number} lock @param {Scope} scope @param {number[]} found */
function tallyWaiters(waits, lock, scope, found) {
  const { trace } = waits;
  /** @type {Map<number, Tally>} */
  const tallies = new Map();
  const series = seriesNamed(trace, "waiters");
  series?.subject.forEach((use, cell) => {
    const part = trace.lockUses[use][0] === lock ? partWithin(series, cell, scope) : 0;
    if (part === 0) return;
    const tally = tallyOf(tallies, series.thread[cell]);
    tally.time += series.amount[cell] * series.unit * part;
    tally.count += series.count[cell];
  });
  for (const wait of found) tallies.get(waits.thread(wait))?.waits.push(wait);
  return tallies;
}

/** @param {Waits} waits @param {Scope} scope @param {number[]} found */
function tallyReleasers(waits, scope, found) {
  /** @type {Map<number, Tally>} */
  const tallies = new Map();
  for (const wait of found) {
    const tally = tallyOf(
      tallies,
      waits.story(wait).isEstimated ? LOCK_IS_ESTIMATED : waits.releaser(wait),
    );
    tally.time += waits.seconds(wait) * partWithin(waits.series, wait, scope);
    tally.count += waits.series.count[wait];
    tally.waits.push(wait);
  }
  return tallies;
}

/** @param {Waits} waits @param {string} id @param {string[]} headings @param {Map<number, Tally>} tallies @param {(wait: number) => void} pick */
function threadTable(waits, id, headings, tallies, pick) {
  const ranked = [...tallies].sort((a, b) => b[1].time - a[1].time);
  const rows = ranked.slice(0, LOCK_THREADS_SHOWN).map(([thread, tally]) => {
    const longest = waits.longestOf(tally.waits.filter((wait) => waits.series.length[wait] > 0));
    const name = tallyLabel(waits.trace, thread);
    return tableRow(
      barCell(formatSeconds(tally.time), tally.time / ranked[0][1].time),
      formatCount(tally.count),
      element("td", { class: "name" }, name),
      longest !== undefined &&
        button(
          { class: "link action", title: "Show it in the timeline" },
          () => pick(longest),
          `${formatSeconds(waits.seconds(longest))} at ${waits.span(longest).from.toFixed(3)} s`,
        ),
    );
  });
  const rest = ranked.length - rows.length;
  return element(
    "div",
    { id },
    table([...headings, "Longest wait"], rows, 2),
    rest > 0 && element("p", { class: "faint" }, `The timeline has ${formatCount(rest)} more.`),
  );
}

/** @param {Waits} waits @param {number[]} found */
function whyNoReleaser(waits, found) {
  if (found.every((wait) => ["never", "stuck"].includes(waits.story(wait).ending)))
    return "It was not released to them before the recording or the process ended.";
  if (!waits.trace.hasWakers) return NO_WAKERS;
  return found.every((wait) => waits.story(wait).isEstimated)
    ? "Its releasers are not known, since these waits have no stacks and their lock is estimated."
    : "No recorded thread was seen to release it. The waits may have timed out.";
}

/** @param {Waits} waits @param {number} lock @param {Scope} scope @param {(wait: number) => void} pick @returns {Content[]} */
export function lockThreads(waits, lock, scope, pick) {
  const found = waits.forLock(lock, scope);
  const waiters = tallyWaiters(waits, lock, scope, found);
  if (waiters.size === 0)
    return [element("p", { class: "faint" }, "No thread waited for it in this selection.")];
  const releasers = tallyReleasers(waits, scope, found);
  return [
    threadTable(waits, "lock-waiters", ["Waited", "Waits", "Thread"], waiters, pick),
    [...releasers.keys()].some((thread) => thread >= 0)
      ? threadTable(waits, "lock-releasers", ["Blocked", "Waits", "Released by"], releasers, pick)
      : element("p", { class: "faint" }, whyNoReleaser(waits, found)),
  ];
}
