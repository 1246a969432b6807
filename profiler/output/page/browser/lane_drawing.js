/* Draws the timeline's rows. */
/** @import { Axis } from "./lanes.js" */
/** @import { Trace } from "./types.js" */
import { freshContext, hatching, themeColours } from "./canvas.js";

/** @typedef {{rates: Float32Array, colour: string, isHatched?: boolean}} Layer */

/** @param {Axis} axis @param {number} width @param {number} time */
function pixelOf({ from, until }, width, time) {
  return ((time - from) / (until - from)) * width;
}

/** Layers are stacked from below, and `top` fills the height.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height @param {Axis} axis
 * @param {Layer[]} layers @param {number} top @param {[number, number][]} unknown */
export function drawLane(canvas, width, height, axis, layers, top, unknown) {
  const context = freshContext(canvas, width, height);
  const theme = themeColours();
  const floor = new Float32Array(axis.columns);
  for (const { rates, colour, isHatched } of layers) {
    context.fillStyle = isHatched ? hatching(context, theme(colour)) : theme(colour);
    for (let column = 0; column < axis.columns; column++) {
      const [left, right] = [column, column + 1].map((edge) =>
        Math.round((edge * width) / axis.columns),
      );
      const rise = Math.min((rates[column] / top) * height, height - floor[column]);
      floor[column] += rise;
      if (rise > 0) context.fillRect(left, height - floor[column], right - left, rise);
    }
  }
  context.fillStyle = hatching(context, theme("unknown"));
  for (const [from, until] of unknown)
    context.fillRect(
      pixelOf(axis, width, from),
      0,
      Math.max(pixelOf(axis, width, until) - pixelOf(axis, width, from), 3),
      height,
    );
}

/** @param {HTMLCanvasElement} canvas @param {number} width @param {Axis} axis */
export function drawRuler(canvas, width, axis) {
  const context = freshContext(canvas, width, 20);
  const least = ((axis.until - axis.from) / width) * 80;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= least) ?? power;
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  context.fillStyle = themeColours()("faint");
  for (let tick = Math.ceil(axis.from / step); tick * step < axis.until; tick++) {
    const x = Math.round(pixelOf(axis, width, tick * step));
    const label = `${(tick * step).toFixed(decimals)} s`;
    context.fillRect(x, 4, 1, 16);
    if (x + 4 + context.measureText(label).width < width) context.fillText(label, x + 4, 11);
  }
}

/** @param {HTMLCanvasElement} canvas @param {number} width @param {Axis} axis @param {Trace["marks"]} marks */
export function drawMarks(canvas, width, axis, marks) {
  const context = freshContext(canvas, width, 22);
  const theme = themeColours();
  let free = 0;
  for (const { text, from, until } of marks) {
    const [left, right] = [pixelOf(axis, width, from), pixelOf(axis, width, until)];
    context.fillStyle = theme("mark");
    context.fillRect(left, 0, 1.5, 22);
    context.fillRect(left, 19, right - left, 3);
    if (right > left) context.fillRect(right - 1.5, 13, 1.5, 9);
    if (right < 0 || Math.max(left, 0) < free) continue;
    context.fillStyle = theme("text");
    context.fillText(text, Math.max(left, 0) + 5, 9);
    free = Math.max(left, 0) + 10 + context.measureText(text).width;
  }
}
