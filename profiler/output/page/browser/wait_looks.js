/* How each kind of wait looks. Each has a texture beside its colour, and none has the stripes of "not known". */
/** @import { Story } from "./types.js" */
import { freshContext, patternOf, redrawOnChange, themeColours } from "./canvas.js";
import { element } from "./dom.js";

/** @typedef {{name: string, colour: string, texture?: string}} Look the texture is a path in a tile */

/** The gravest first, as they are stacked. @type {Look[]} */
export const WAIT_LOOKS = [
  { name: "stuck on a lock", colour: "stuck", texture: "M1 1L5 5M5 1L1 5" },
  { name: "lock", colour: "lock", texture: "M2.5 0V6" },
  { name: "disk", colour: "disk", texture: "M0 2.5H6M2.5 0V6" },
  { name: "page fault", colour: "fault", texture: "M1.5 1.5H4.5V4.5H1.5Z" },
  { name: "pipe or socket", colour: "pipe", texture: "M0 2.5H6" },
  { name: "condition", colour: "condition", texture: "M2 2.5H3M2 3.5H3" },
  { name: "child", colour: "child", texture: "M0 2.5H3" },
  { name: "sleep", colour: "blocked" },
  { name: "other or unknown", colour: "blocked", texture: "M2.5 0V3" },
];

/** An index into WAIT_LOOKS. @param {Story} story */
export function lookOf({ kind, ending }) {
  if (ending === "stuck") return 0;
  const look = WAIT_LOOKS.findIndex(({ name }) => name === kind);
  return look < 0 ? WAIT_LOOKS.length - 1 : look;
}

/** @param {CanvasRenderingContext2D} context @param {Look} look @param {(name: string) => string} theme */
export function fillOf(context, { colour, texture }, theme) {
  return texture ? patternOf(context, texture, theme("texture"), 1, theme(colour)) : theme(colour);
}

/** @param {Look} look */
function waitSwatch(look) {
  const canvas = element("canvas", { class: "swatch", "aria-hidden": "true" });
  const draw = () => {
    const context = freshContext(canvas, 16, 11);
    context.fillStyle = fillOf(context, look, themeColours());
    context.fillRect(0, 0, 16, 11);
  };
  draw();
  redrawOnChange(canvas, draw);
  return canvas;
}

/** Of the kinds that occur. @param {Story[]} stories */
export function waitLegend(stories) {
  const used = new Set(stories.slice(1).map(lookOf));
  const items = WAIT_LOOKS.filter((_, index) => used.has(index)).map((look) =>
    element("span", {}, waitSwatch(look), look.name),
  );
  return (
    used.size > 0 && element("span", { id: "wait-legend", class: "legend" }, "Blocked:", ...items)
  );
}
