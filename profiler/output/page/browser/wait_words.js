/* What is said about a wait, in the tooltip and in the panel. */
/** @import { Story, Trace } from "./types.js" */
/** @import { Waits } from "./waits.js" */
import { formatSeconds, withoutTemplates } from "./format.js";
import { threadLabel } from "./selection.js";

export const NO_WAKERS =
  "Wakers were not recorded: on Linux, that needs root and tracefs, outside a container.";

/** @param {Trace} trace @param {Story} story */
export function waitCause({ locks }, { kind, lock }) {
  return lock < 0 ? kind : `${kind} ${locks[lock].name}`;
}

/** @param {Waits} waits @param {number} wait */
export function waitHeadline(waits, wait) {
  const story = waits.story(wait);
  const estimate = story.isEstimated ? " (estimated from a like wait)" : "";
  return `${threadLabel(waits.trace, waits.thread(wait))} was blocked for ${formatSeconds(waits.seconds(wait))}: ${waitCause(waits.trace, story)}${estimate}`;
}

/** @param {Trace} trace @param {Story} story */
export function waitEnding(trace, { ending, waker }) {
  return {
    thread: `Ended by ${threadLabel(trace, waker)}.`,
    interrupt: "Ended by an interrupt, as from a timer or a device.",
    outsider: "Ended by a thread that is not in this page.",
    unseen: trace.hasWakers
      ? "Its waker was not seen. That happens with timers, interrupts and processes that are not recorded."
      : NO_WAKERS,
    binned: "Its waker is left out, since it is shorter than a bin.",
    never: "It had not ended when the recording or the process did.",
    stuck: "It never got the lock. This may be a deadlock.",
  }[ending];
}

/** The innermost function first. @param {Trace} trace @param {number} trail */
export function trailText({ trails, tree }, trail) {
  const names = [];
  for (let each = trail; each; each = trails[each][0])
    names.unshift(withoutTemplates(tree.functions[trails[each][1]].name));
  return names.join(" ← ");
}
