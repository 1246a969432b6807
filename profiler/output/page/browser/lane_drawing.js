/* Draws the timeline's rows. */
/** @import { Axis } from "./lanes.js" */
/** @import { Look } from "./wait_looks.js" */
import { freshContext, hatching, themeColours } from "./canvas.js";
import { fillOf } from "./wait_looks.js";

/**
 * @typedef {Look & {rates: Float32Array, isHatched?: boolean, isFaded?: boolean}} Layer
 *
 * A strip of a canvas, which the rate `top` fills. Layers stand on its floor, unless it hangs.
 * @typedef {{width: number, y: number, height: number, top: number, hangs?: boolean, leastRise?: number}} Band
 */

/** @param {Axis} axis @param {number} width @param {number} time */
export function pixelOf({ from, until }, width, time) {
  return ((time - from) / (until - from)) * width;
}

/** @param {CanvasRenderingContext2D} context @param {Layer[]} layers @param {Band} band */
export function drawLayers(context, layers, { width, y, height, top, hangs, leastRise = 0 }) {
  const theme = themeColours();
  const filled = new Float32Array(layers[0]?.rates.length);
  for (const layer of layers) {
    const { rates, colour, isHatched, isFaded } = layer;
    const shape = new Path2D();
    for (let column = 0; column < rates.length; column++) {
      if (!(rates[column] > 0)) continue;
      const left = Math.round((column * width) / rates.length);
      const right = Math.round(((column + 1) * width) / rates.length);
      const wanted = Math.max(
        (rates[column] / top) * height,
        Math.min(rates[column], 1) * leastRise,
      );
      const rise = Math.min(wanted, height - filled[column]);
      shape.rect(
        left,
        y + (hangs ? filled[column] : height - filled[column] - rise),
        right - left,
        rise,
      );
      filled[column] += rise;
    }
    if (isFaded) context.fillStyle = theme("faded");
    else
      context.fillStyle = isHatched
        ? hatching(context, theme(colour))
        : fillOf(context, layer, theme);
    context.fill(shape);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Axis} axis @param {Band} band @param {[number, number][]} spans */
export function drawUnknown(context, axis, { width, y, height }, spans) {
  context.fillStyle = hatching(context, themeColours()("unknown"));
  for (const span of spans) {
    const [left, right] = span.map((time) => pixelOf(axis, width, time));
    context.fillRect(left, y, Math.max(right - left, 3), height);
  }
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
