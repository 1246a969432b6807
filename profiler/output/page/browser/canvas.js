/* What the timeline and the flame graph share: sharp canvases, the theme's colours and the tooltip. */
/** @import { Content } from "./dom.js" */
import { element, fillElement } from "./dom.js";

/** Empties the canvas, and gives a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function freshContext(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** @returns {(name: string) => string} the value of a CSS variable */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const known = {};
  return (name) => (known[name] ??= style.getPropertyValue(`--${name}`));
}

/** Repeats a path in a tile of 6 by 6.
 * @param {CanvasRenderingContext2D} context @param {string} path @param {string} colour @param {number} lineWidth */
export function patternOf(context, path, colour, lineWidth, ground = "transparent") {
  const tile = element("canvas", { width: "6", height: "6" });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = ground;
  pen.fillRect(0, 0, 6, 6);
  pen.strokeStyle = colour;
  pen.lineWidth = lineWidth;
  pen.stroke(new Path2D(path));
  return /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
}

/** Stripes, which everywhere mean "not known". @param {CanvasRenderingContext2D} context @param {string} colour */
export function hatching(context, colour) {
  return patternOf(context, "M-1 1L1 -1M0 6L6 0M5 7L7 5", colour, 1.5);
}

/** Calls back when the element's width or the theme has changed. @param {Element} watched @param {() => void} redraw */
export function redrawOnChange(watched, redraw) {
  let width = -1;
  new ResizeObserver(() => {
    const changed = width >= 0 && width !== watched.clientWidth;
    width = watched.clientWidth;
    if (changed) requestAnimationFrame(redraw);
  }).observe(watched);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

/** Without content, hides it. @param {number} x @param {number} y @param {...Content} content */
export function showTooltip(x, y, ...content) {
  const tooltip =
    document.getElementById("tooltip") ??
    document.body.appendChild(element("div", { id: "tooltip", role: "tooltip" }));
  tooltip.hidden = content.length === 0;
  fillElement(tooltip, ...content);
  const { offsetWidth, offsetHeight } = tooltip;
  tooltip.style.left = `${Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - offsetWidth - 4))}px`;
  tooltip.style.top = `${y + 18 + offsetHeight > innerHeight ? y - offsetHeight - 10 : y + 18}px`;
}

export function hideTooltip() {
  showTooltip(0, 0);
}
