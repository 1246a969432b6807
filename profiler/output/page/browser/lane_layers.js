/* What a row of the timeline is made of: layers of CPU time, and layers of waits by kind. */
/** @import { Layer } from "./lane_drawing.js" */
/** @import { Axis } from "./lanes.js" */
/** @import { Series, Trace } from "./types.js" */
import { cpuSeries, laneRates, seriesNamed } from "./lanes.js";
import { WAIT_LOOKS, lookOf } from "./wait_looks.js";

/** @typedef {{running: Layer[], runnable: Layer[], blocked: Layer[]}} LaneLayers */

/** The highest sum of a column. @param {{rates: Float32Array}[]} layers */
export function peakOf(layers) {
  let peak = 0;
  for (let column = 0; column < layers[0]?.rates.length; column++)
    peak = Math.max(
      peak,
      layers.reduce((sum, { rates }) => sum + rates[column], 0),
    );
  return peak;
}

/** @param {Axis} axis @param {{rates: Float32Array}} layer @param {number} time */
export function rateAt({ from, until }, { rates }, time) {
  const column = Math.floor(((time - from) / (until - from)) * rates.length);
  return rates[Math.min(column, rates.length - 1)];
}

/** With a lock chosen, its waits come first and all others are faded. @param {Trace} trace @param {number} lock */
function waitGroups({ stories }, lock) {
  const keys = stories.map(
    (story) => lookOf(story) + (lock >= 0 && story.lock !== lock ? WAIT_LOOKS.length : 0),
  );
  const used = [...new Set(keys.slice(1))].sort((a, b) => a - b);
  return {
    groupOf: Int32Array.from(keys, (key) => used.indexOf(key)),
    looks: used.map((key) => ({
      ...WAIT_LOOKS[key % WAIT_LOOKS.length],
      isFaded: key >= WAIT_LOOKS.length,
    })),
  };
}

/**
 * @param {Trace} trace @param {number[][]} lanes the threads of each, which no two share
 * @param {Axis} axis @param {number} waitColumns finer than the axis, since the ends of waits are exact
 * @param {number} lock the chosen one, or -1 @returns {LaneLayers[]}
 */
export function layersOf(trace, lanes, axis, waitColumns, lock) {
  if (lanes.length === 0) return [];
  const laneOf = new Int32Array(trace.threads.length).fill(-1);
  lanes.forEach((threads, lane) => threads.forEach((thread) => (laneOf[thread] = lane)));
  /** @param {Series | undefined} series @param {Omit<Layer, "rates">[]} looks
   * @param {{columns?: number, leastSeconds?: number, groupOf?: Int32Array}} how
   * @returns {(lane: number) => Layer[]} */
  const measure = (series, looks, { columns = axis.columns, leastSeconds = 0, groupOf } = {}) => {
    if (!series) return () => [];
    const all = laneRates(
      series,
      { laneOf, lanes: lanes.length, groupOf, groups: looks.length },
      { ...axis, columns },
      trace.resolution,
      Math.max(leastSeconds, trace.resolution),
    );
    return (lane) =>
      looks.map((look, group) => {
        const first = (lane * looks.length + group) * columns;
        return { ...look, rates: all.subarray(first, first + columns) };
      });
  };
  const [samples, unsampled] = cpuSeries(trace);
  const { groupOf, looks } = waitGroups(trace, lock);
  const running = { name: "running", colour: "running" };
  const ofSamples = measure(samples, [running], { leastSeconds: trace.period });
  const ofUnsampled = measure(unsampled, [{ ...running, isHatched: true }]);
  const runnable = measure(
    seriesNamed(trace, "runnable"),
    [{ name: "runnable", colour: "runnable" }],
    { columns: lanes.every((threads) => threads.length === 1) ? waitColumns : axis.columns },
  );
  const blocked = measure(seriesNamed(trace, "waits"), looks, { columns: waitColumns, groupOf });
  return lanes.map((_, lane) => ({
    running: [...ofSamples(lane), ...ofUnsampled(lane)],
    runnable: runnable(lane),
    blocked: blocked(lane),
  }));
}
