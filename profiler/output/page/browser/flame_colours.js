/* The colour of a box. Scales run from blue to orange, which all kinds of colour vision tell apart. */
/** @import { Code, Cpi, Frame, Tree } from "./types.js" */

/** @typedef {(frame: Frame, theme: (name: string) => string) => string} Painter */

/** @param {string} text @returns {number} from 0 to 1 */
function scatter(text) {
  let hash = 7;
  for (let i = 0; i < text.length; i++)
    hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1) >>> 0;
  return (hash >>> 8) / 2 ** 24;
}

/** @param {Code} code */
function themeNameOf({ kind, inKernel }) {
  if (inKernel) return "kernel";
  return kind === "named" ? "" : kind;
}

/** Each module has a warm hue of its own, and each function a slight shade of that. A runtime's
 * functions are green. Code without names is grey, with a tinge by module.
 * @param {Tree} tree @returns {Painter} */
export function byCode({ functions }) {
  return ({ key }, theme) => {
    const code = functions[key >> 1];
    const name = key === 0 ? "unnamed" : themeNameOf(code);
    if (name === "unnamed" && key > 0)
      return `hsl(${scatter(code.module) * 360} 18% ${Number(theme("inlined-lightness")) + 2}%)`;
    if (name) return theme(name);
    const lightness =
      Number(theme(key & 1 ? "inlined-lightness" : "code-lightness")) + scatter(code.name) * 5;
    return code.inScript
      ? `hsl(135 42% ${lightness - 3}%)`
      : `hsl(${14 + scatter(code.module) * 34} ${theme("code-saturation")} ${lightness}%)`;
  };
}

/** @param {number} amount from -1 to 1 @param {string} middle @param {(name: string) => string} theme */
function diverging(amount, middle, theme) {
  const strength = Math.min(Math.abs(amount), 1) * 100;
  return `color-mix(in oklab, ${theme(amount > 0 ? "more" : "less")} ${strength}%, ${theme(middle)})`;
}

/** @param {Cpi} cpi @param {Frame} frame */
export function cpiOf({ own, withCallees }, { key, node }) {
  return node === undefined || !withCallees ? own[key >> 1] : withCallees[node];
}

/** A CPI of 1 is in the middle, and 0.25 and 4 at the ends. @param {Cpi} cpi @returns {Painter} */
export function byCpi(cpi) {
  return (frame, theme) => {
    const ratio = cpiOf(cpi, frame);
    return Number.isNaN(ratio) ? theme("marker") : diverging(Math.log2(ratio) / 2, "middle", theme);
  };
}

/** Twice or half as much is the end of the scale. @param {boolean} showsBaseline @returns {Painter} */
export function byChange(showsBaseline) {
  return ({ weight, before }, theme) =>
    diverging(Math.log2(showsBaseline ? before / weight : weight / before), "same", theme);
}
