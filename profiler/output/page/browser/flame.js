/*
 * The flame graph. Only boxes that are wide enough and in sight are worked out and drawn, so its cost
 * does not depend on the size of the trace.
 */
/** @import { Content } from "./dom.js" */
/** @import { Painter } from "./flame_colours.js" */
/** @import { Matches } from "./matches.js" */
/** @import { Frame, Tree } from "./types.js" */
import {
  freshContext,
  hatching,
  hideTooltip,
  redrawOnChange,
  showTooltip,
  themeColours,
} from "./canvas.js";
import { element } from "./dom.js";
import { withoutTemplates } from "./format.js";
import { frameName, restOf } from "./frames.js";
import { isPlainKey } from "./keys.js";

const FLAME_ROW = 18;
const FLAME_ROWS_IN_SIGHT = 28;
const NARROWEST_BOX = 0.7;
const NARROWEST_MARK = 5;

/**
 * @typedef {{frame: Frame, parent?: Box, depth: number, x: number, width: number}} Box
 *
 * @typedef {object} FlameView
 * @property {Frame[]} path from the root to the box that fills the width
 * @property {Painter} paint
 * @property {Matches | null} matches during a search
 * @property {(frame: Frame) => Content[]} describe
 */

/** @param {CanvasRenderingContext2D} context @param {string} name @param {number} room */
function fitLabel(context, name, room) {
  if (context.measureText(name).width <= room) return name;
  const short = withoutTemplates(name);
  const width = context.measureText(short).width;
  return width <= room
    ? short
    : `${short.slice(0, Math.max(0, Math.floor((short.length * room) / width) - 2))}…`;
}

/** A rest that was zoomed into shows all its children if none is wide enough, or it would hold only itself.
 * @param {Frame} parent @param {number} scale pixels for a weight of 1 */
function boxesUnder(parent, scale) {
  const children = parent.children();
  const narrow = children.findIndex(({ weight }) => weight * scale < NARROWEST_BOX);
  return narrow < 0 || (narrow === 0 && parent.key < 0)
    ? children
    : [...children.slice(0, narrow), restOf(parent, narrow)];
}

export class Flame {
  /** @param {Tree} tree @param {(keys: number[]) => void} zoom gets the path to a box */
  constructor(tree, zoom) {
    this.tree = tree;
    this.zoom = zoom;
    /** @type {FlameView | undefined} */
    this.view = undefined;
    /** @type {Box[][]} */
    this.rows = [];
    /** @type {Box | undefined} */
    this.focus = undefined;
    this.canvas = element("canvas", {
      tabindex: "0",
      role: "application",
      "aria-label": "Flame graph. Arrow keys move, Enter zooms in, Escape zooms out.",
    });
    this.spacer = element("div");
    this.scroller = element("div", { class: "flame", tabindex: "-1" }, this.canvas, this.spacer);
    this.caption = element("div", { class: "caption", "aria-live": "polite" });
    this.listen();
  }

  listen() {
    redrawOnChange(this.scroller, () => this.draw());
    this.scroller.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("pointerleave", hideTooltip);
    this.canvas.addEventListener("pointermove", (event) => {
      const box = this.boxAt(event);
      this.canvas.style.cursor = box ? "pointer" : "";
      showTooltip(
        event.clientX,
        event.clientY,
        ...(box && this.view ? this.view.describe(box.frame) : []),
      );
    });
    this.canvas.addEventListener(
      "click",
      (event) => event.detail < 2 && this.zoomTo(this.boxAt(event)),
    );
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("focus", () => this.draw());
    this.canvas.addEventListener("blur", () => this.draw());
  }

  /** @param {FlameView} view */
  show(view) {
    this.view = view;
    this.focus = undefined;
    hideTooltip();
    this.draw();
  }

  /** Puts a row in the upper half. It must have been laid out, or there is no room to scroll. @param {number} depth */
  scrollTo(depth) {
    this.scroller.scrollTop = Math.max(depth - FLAME_ROWS_IN_SIGHT / 2, 0) * FLAME_ROW;
    this.draw();
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW)];
    return row?.find((box) => offsetX >= box.x && offsetX < box.x + box.width);
  }

  /** @param {Box | undefined} box */
  zoomTo(box) {
    const keys = [];
    for (let each = box; each?.parent; each = each.parent) keys.unshift(each.frame.key);
    if (box) this.zoom(keys);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const box = this.focus;
    if (!box || !this.view || !isPlainKey(event)) return;
    const row = this.rows[box.depth];
    /** @type {Record<string, Box | undefined>} */
    const moves = {
      ArrowLeft: row[row.indexOf(box) - 1],
      ArrowRight: row[row.indexOf(box) + 1],
      ArrowUp: box.parent,
      ArrowDown: this.rows[box.depth + 1]?.find((child) => child.parent === box),
    };
    if (event.key === "Enter" || event.key === " ") this.zoomTo(box);
    else if (event.key === "Escape") this.zoom([]);
    else if (event.key in moves) this.moveFocus(moves[event.key] ?? box);
    else return;
    event.preventDefault();
  }

  /** @param {Box} box */
  moveFocus(box) {
    const top = box.depth * FLAME_ROW;
    this.focus = box;
    this.scroller.scrollTop = Math.min(
      top,
      Math.max(this.scroller.scrollTop, top - (FLAME_ROWS_IN_SIGHT - 2) * FLAME_ROW),
    );
    this.draw();
    const y = this.canvas.getBoundingClientRect().top + top - this.scroller.scrollTop;
    const lowest = innerHeight - this.caption.offsetHeight - 2 * FLAME_ROW;
    const highest = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
    scrollBy(0, y - Math.max(Math.min(y, lowest), highest));
  }

  /** Lays out a screenful beyond the last row in sight. @param {Frame[]} path @param {number} width */
  layOut(path, width) {
    /** @type {Box[][]} */
    const rows = [];
    path.forEach((frame, depth) =>
      rows.push([{ frame, parent: rows[depth - 1]?.[0], depth, x: 0, width }]),
    );
    const scale = width / path[path.length - 1].weight;
    const last =
      Math.max(this.scroller.scrollTop / FLAME_ROW, path.length) + 2 * FLAME_ROWS_IN_SIGHT;
    for (let depth = rows.length; depth < last; depth++) {
      const row = [];
      for (const parent of rows[depth - 1]) {
        if (parent.frame.key < 0 && depth > path.length) continue;
        let x = parent.x;
        for (const frame of boxesUnder(parent.frame, scale)) {
          row.push({ frame, parent, depth, x, width: frame.weight * scale });
          x += frame.weight * scale;
        }
      }
      if (row.length === 0) break;
      rows.push(row);
    }
    return rows;
  }

  draw() {
    const view = this.view;
    if (!view) return;
    this.rows = this.layOut(view.path, this.scroller.clientWidth);
    const height = Math.max(Math.min(this.rows.length, FLAME_ROWS_IN_SIGHT), 6) * FLAME_ROW;
    this.scroller.style.height = `${height}px`;
    this.spacer.style.height = `${Math.max(this.rows.length * FLAME_ROW - height, 0)}px`;
    const focused = this.focus;
    this.focus =
      (focused && this.rows[focused.depth]?.find((box) => box.frame === focused.frame)) ??
      this.rows[view.path.length - 1][0];

    const context = freshContext(this.canvas, this.scroller.clientWidth, height);
    const theme = themeColours();
    const stripes = hatching(context, theme("hatch"));
    const first = Math.floor(this.scroller.scrollTop / FLAME_ROW);
    context.translate(0, -this.scroller.scrollTop);
    for (const row of this.rows.slice(first, first + FLAME_ROWS_IN_SIGHT + 1))
      for (const box of row) this.drawBox(context, box, view, theme, stripes);
    if (view.matches) this.drawLeads(context, view.matches, first, theme);

    const hasKeys = this.canvas.matches(":focus-visible");
    this.caption.replaceChildren(
      ...(hasKeys ? view.describe(this.focus.frame).filter((part) => part instanceof Node) : []),
    );
    context.strokeStyle = theme("text");
    context.lineWidth = 2;
    if (hasKeys)
      context.strokeRect(
        this.focus.x + 1,
        this.focus.depth * FLAME_ROW + 1,
        Math.max(this.focus.width - 2, 1),
        FLAME_ROW - 3,
      );
  }

  /** Underlines each box that leads to a match, as far as its matched share. So the last box in sight
   * shows the way to a match that is too narrow to draw, or is scrolled away.
   * @param {CanvasRenderingContext2D} context @param {Matches} matches @param {number} first the row at the top
   * @param {(name: string) => string} theme */
  drawLeads(context, matches, first, theme) {
    /** @type {Set<Box | undefined>} */
    const reached = new Set();
    context.globalAlpha = 1;
    context.fillStyle = theme("found");
    for (const box of this.rows.slice(0, first + FLAME_ROWS_IN_SIGHT + 1).flat()) {
      const { frame, parent, x, width, depth } = box;
      const isFound = matches.isFound(frame);
      if (isFound || reached.has(parent)) reached.add(box);
      if (reached.has(parent) || (isFound && width >= NARROWEST_MARK)) continue;
      const share = matches.weightIn(frame) / frame.weight;
      if (!(share > 0)) continue;
      const length = Math.max(width * share, NARROWEST_MARK);
      const height = isFound ? FLAME_ROW - 1 : 4;
      context.fillRect(
        Math.min(x, this.scroller.clientWidth - length),
        (depth + 1) * FLAME_ROW - 1 - height,
        length,
        height,
      );
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Box} box @param {FlameView} view
   * @param {(name: string) => string} theme @param {CanvasPattern} stripes */
  drawBox(context, { frame, depth, x, width }, view, theme, stripes) {
    const code = frame.key < 0 ? undefined : this.tree.functions[frame.key >> 1];
    const isFound = view.matches?.isFound(frame);
    const [y, inner] = [depth * FLAME_ROW, width > 3 ? width - 1 : width];
    context.globalAlpha = (view.matches && !isFound) || depth < view.path.length - 1 ? 0.45 : 1;
    if (isFound || !code) context.fillStyle = theme(isFound ? "found" : "rest");
    else context.fillStyle = view.paint(frame, theme);
    context.fillRect(x, y, inner, FLAME_ROW - 1);
    context.fillStyle =
      code?.kind === "marker" ? stripes : theme(code?.inScript ? "script-edge" : "kernel-edge");
    if (code?.kind === "marker") context.fillRect(x, y, inner, FLAME_ROW - 1);
    else if (code?.inKernel) context.fillRect(x, y + FLAME_ROW - 3, inner, 2);
    else if (code?.inScript) context.fillRect(x, y, Math.min(inner / 2, 3), FLAME_ROW - 1);
    if (width < 30) return;
    context.globalAlpha = context.globalAlpha < 1 ? 0.75 : 1;
    context.font = `${code && frame.key & 1 ? "italic " : ""}12px system-ui, sans-serif`;
    context.fillStyle = theme(isFound ? "on-found" : "text");
    context.fillText(
      fitLabel(context, frameName(this.tree, frame), width - 9),
      x + 5,
      y + FLAME_ROW / 2,
      width - 6,
    );
    context.globalAlpha = 1;
  }
}
