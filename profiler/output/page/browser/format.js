/* Numbers and names as people read them, the same in every locale. */
/** @import { Place } from "./types.js" */

/** @param {number} value */
function threeDigits(value) {
  return Math.abs(value) >= 999.5 ? value.toFixed(0) : value.toPrecision(3);
}

/** @param {number} seconds */
export function formatSeconds(seconds) {
  const size = Math.abs(seconds);
  if (size === 0) return "0 s";
  if (size >= 0.9995) return `${threeDigits(seconds)} s`;
  return size >= 0.0009995
    ? `${threeDigits(seconds * 1e3)} ms`
    : `${threeDigits(seconds * 1e6)} µs`;
}

/** @param {number} count */
export function formatCount(count) {
  return Math.round(count).toLocaleString("en-US");
}

/** @param {number} count */
export function formatLarge(count) {
  const power = Math.min(Math.floor(Math.log10(Math.abs(count)) / 3), 4);
  return power >= 2
    ? `${threeDigits(count / 1000 ** power)} ${"  MGT"[power]}`
    : formatCount(count);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1 %" : `${percent.toFixed(1)} %`;
}

/** @param {boolean} inSeconds */
export function weightFormat(inSeconds) {
  return inSeconds ? formatSeconds : formatLarge;
}

/** @param {Place} place */
export function formatPlace({ file, line }) {
  return file && line ? `${file}:${line}` : file;
}

/** Drops template arguments, which take the room of the name itself. @param {string} name */
export function withoutTemplates(name) {
  let [short, depth] = ["", 0];
  if (name.includes("operator<") || name.includes("operator>")) return name;
  for (const sign of name) {
    if (sign === ">" && depth > 0) depth--;
    if (depth === 0) short += sign;
    if (sign === "<") depth++;
  }
  return depth === 0 ? short : name;
}
