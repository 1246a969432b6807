/* The picture of one row of the timeline, and what its tooltip says. */
/** @import { Content } from "./dom.js" */
/** @import { LaneLayers } from "./lane_layers.js" */
/** @import { Axis } from "./lanes.js" */
/** @import { Waits } from "./waits.js" */
import { freshContext, themeColours } from "./canvas.js";
import { element } from "./dom.js";
import { drawLayers, drawUnknown, pixelOf } from "./lane_drawing.js";
import { peakOf, rateAt } from "./lane_layers.js";
import { unknownSpans } from "./lanes.js";
import { waitCause, waitEnding, waitHeadline } from "./wait_words.js";

const THREAD_HEIGHT = 18;
const BLOCKED_BAND = 12;
const NARROWEST_LABELLED_WAIT = 60;

/** What all rows share. @typedef {{waits: Waits, axis: Axis, width: number, lock: number, lockWaits: number[]}} Scene */

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {number} thread */
function labelWaits(context, { waits, axis, width, lock }, thread) {
  const theme = themeColours();
  const shortest = ((axis.until - axis.from) / width) * NARROWEST_LABELLED_WAIT;
  context.font = "11px system-ui, sans-serif";
  for (const wait of waits.ofThread[thread]) {
    if (waits.seconds(wait) < shortest) continue;
    const story = waits.story(wait);
    const { from, until } = waits.span(wait);
    const text = `${story.ending === "stuck" ? "stuck on " : ""}${waitCause(waits.trace, story)}${story.isEstimated ? " ?" : ""}`;
    const left = Math.max(pixelOf(axis, width, from), 0) + 4;
    const room = context.measureText(text).width + 6;
    if (
      left + room > Math.min(pixelOf(axis, width, until), width) ||
      (lock >= 0 && story.lock !== lock)
    )
      continue;
    context.fillStyle = theme("page");
    context.fillRect(left, 2, room, THREAD_HEIGHT - 4);
    context.fillStyle = theme("text");
    context.fillText(text, left + 3, THREAD_HEIGHT / 2 + 0.5);
  }
}

/** A triangle wherever one of the threads released the chosen lock to a waiter.
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {number[]} threads @param {number} bottom */
function drawReleases(context, { waits, axis, width, lockWaits }, threads, bottom) {
  const own = new Set(threads);
  const places = lockWaits
    .filter((wait) => own.has(waits.releaser(wait)))
    .map((wait) => Math.round(pixelOf(axis, width, waits.span(wait).until)));
  context.fillStyle = themeColours()("text");
  for (const x of new Set(places))
    if (x >= 0 && x <= width) context.fill(new Path2D(`M${x} ${bottom - 6}l3 6h-6Z`));
}

/** Between two of its waits a thread runs, whether or not a sample fell there.
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {number} thread */
function drawRunsBetweenWaits(context, { waits, axis, width }, thread) {
  const own = waits.ofThread[thread];
  if (!waits.trace.hasAllWaits || own.length === 0) return;
  const [left, right] = [waits.span(own[0]).from, waits.span(own[own.length - 1]).until].map(
    (time) => Math.min(Math.max(pixelOf(axis, width, time), 0), width),
  );
  context.fillStyle = themeColours()("running");
  context.fillRect(left, 0, right - left, THREAD_HEIGHT);
}

/** One thread is in one state at a time, so its waits cover its samples, whose length is a guess.
 * @param {HTMLCanvasElement} canvas @param {Scene} scene @param {number} thread @param {LaneLayers} layers */
export function drawThread(canvas, scene, thread, { running, runnable, blocked }) {
  const { axis, width, waits } = scene;
  const context = freshContext(canvas, width, THREAD_HEIGHT);
  const band = { width, y: 0, height: THREAD_HEIGHT, top: 1 };
  drawRunsBetweenWaits(context, scene, thread);
  drawLayers(context, running, band);
  drawLayers(context, [...blocked, ...runnable], { ...band, hangs: true });
  drawUnknown(context, axis, band, unknownSpans(waits.trace, waits.trace.sources[0]));
  drawReleases(context, scene, [thread], THREAD_HEIGHT);
  labelWaits(context, scene, thread);
}

/** Blocked threads have a band of their own, so that many idle ones do not flatten the CPU time.
 * @param {HTMLCanvasElement} canvas @param {Scene} scene @param {LaneLayers} layers @param {number} height @param {number} top in CPUs */
export function drawThreads(
  canvas,
  { axis, width, waits },
  { running, runnable, blocked },
  height,
  top,
) {
  const all = height + (blocked.length > 0 ? BLOCKED_BAND + 1 : 0);
  const context = freshContext(canvas, width, all);
  drawLayers(context, [...running, ...runnable], { width, y: 0, height, top });
  drawLayers(context, blocked, {
    width,
    y: height + 1,
    height: BLOCKED_BAND,
    top: Math.max(peakOf(blocked), 1),
    hangs: true,
    /* One thread in a hundred that waits for a lock must still show. */
    leastRise: 3,
  });
  const unknown = unknownSpans(waits.trace, waits.trace.sources[0]);
  drawUnknown(context, axis, { width, y: 0, height: all, top }, unknown);
}

/** @param {Scene} scene @param {number[]} threads @param {number} time */
export function waitUnderPointer({ waits, axis, width }, threads, time) {
  return threads.length === 1
    ? waits.near(threads[0], time, (axis.until - axis.from) / width)
    : undefined;
}

/** @param {Scene} scene @param {string} name @param {number[]} threads @param {LaneLayers} layers @param {number} time @returns {Content[]} */
export function describeThreads(scene, name, threads, { running, runnable, blocked }, time) {
  const { waits, axis } = scene;
  const { trace } = waits;
  const wait = waitUnderPointer(scene, threads, time);
  if (wait !== undefined)
    return [waitHeadline(waits, wait), element("div", {}, waitEnding(trace, waits.story(wait)))];
  /** @type {Map<string, number>} */
  const rates = new Map();
  for (const layer of [...running, ...runnable, ...blocked])
    rates.set(layer.name, (rates.get(layer.name) ?? 0) + rateAt(axis, layer, time));
  const parts = [...rates]
    .filter(([state, rate]) => state === "running" || rate >= 0.005)
    .map(([state, rate]) => `${rate.toFixed(2)} ${state}`);
  const isUnknown = unknownSpans(trace, trace.sources[0]).some(
    ([from, until]) => time >= from && time <= until,
  );
  return [`${name}: ${isUnknown ? "samples are missing here; at least " : ""}${parts.join(", ")}`];
}
