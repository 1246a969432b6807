/* The timeline's rows as numbers: each one's rate in each column of pixels. */
/** @import { Series, Source, Trace } from "./types.js" */

/** @typedef {{from: number, until: number, columns: number}} Axis times in seconds */

/** The timer's samples and what they leave out, which together are CPU time. @param {Trace} trace */
export function cpuSeries({ sources, series }) {
  return sources[0].parts.map((part) => series[part]);
}

/** @param {Trace} trace @param {string} name */
export function seriesNamed({ series }, name) {
  return series.find((each) => each.name === name);
}

/** @param {Trace} trace */
export function cpuTimeByThread(trace) {
  const times = new Float64Array(trace.threads.length);
  for (const { thread, amount, unit } of cpuSeries(trace))
    for (let i = 0; i < thread.length; i++) times[thread[i]] += amount[i] * unit;
  return times;
}

/**
 * A cell's lane goes by its thread, and is -1 for none. Its group within that goes by its subject.
 * @typedef {{laneOf: Int32Array, lanes: number, groupOf?: Int32Array, groups: number}} Sorting
 */

/**
 * Weight per second, group after group. A cell is spread over its own length, and at least over the time
 * that it stands for, so that a zoomed timeline shows no holes between samples.
 * @param {Series} series @param {Sorting} sorting
 * @param {Axis} axis @param {number} resolution @param {number} leastSeconds
 */
export function laneRates(
  { step, length, amount, thread, subject, unit },
  { laneOf, lanes, groupOf, groups },
  { from, until, columns },
  resolution,
  leastSeconds,
) {
  const rates = new Float32Array(lanes * groups * columns);
  const perSecond = columns / (until - from);
  for (let i = 0; i < step.length; i++) {
    const lane = laneOf[thread[i]];
    if (lane < 0) continue;
    const first = (lane * groups + (groupOf ? groupOf[subject[i]] : 0)) * columns;
    const start = (step[i] * resolution - from) * perSecond;
    const width = Math.max(length[i] * resolution, leastSeconds) * perSecond;
    const height = (amount[i] * unit * perSecond) / width;
    const past = Math.min(start + width, columns);
    for (let column = Math.max(Math.floor(start), 0); column < past; column++)
      rates[first + column] += height * (Math.min(past, column + 1) - Math.max(start, column));
  }
  return rates;
}

/** Stretches in which a lane's emptiness means nothing.
 * @param {Trace} trace @param {Source} source @returns {[number, number][]} */
export function unknownSpans({ lost, summary, series, from, until }, { isCounter, parts }) {
  if (isCounter && series[parts[0]].step.length === 0) return [[from, until]];
  const codes = isCounter
    ? ["samples-stop", "pmu-starved", "counter-stopped", "counter-dead"]
    : ["samples-stop"];
  const found = summary.findings.filter(
    ({ code, from_s }) => codes.includes(code) && from_s !== undefined,
  );
  return [
    ...lost,
    ...found.map(
      ({ from_s = 0, until_s = 0 }) => /** @type {[number, number]} */ ([from_s, until_s]),
    ),
  ];
}
