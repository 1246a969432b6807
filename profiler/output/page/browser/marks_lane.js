/* The timeline's marks. Those that are close or nested go on lines of their own. */
/** @import { Axis } from "./lanes.js" */
/** @import { State } from "./state.js" */
/** @import { Behaviours, Trace } from "./types.js" */
import { freshContext, themeColours } from "./canvas.js";
import { element, laneElement } from "./dom.js";
import { formatCount, formatSeconds } from "./format.js";
import { pixelOf } from "./lane_drawing.js";
import { selectRange } from "./selection.js";

const MARK_LINE = 18;
const MOST_MARK_LINES = 6;
const MARKS_IN_TOOLTIP = 8;

/** `end` is that of the label too. Line -1 has no room for one.
 * @typedef {{mark: Trace["marks"][0], left: number, right: number, end: number, line: number}} PlacedMark */

/** @param {Trace["marks"]} marks @param {Axis} axis @param {number} width @param {CanvasRenderingContext2D} context @returns {(PlacedMark & {labelAt: number})[]} */
function placeMarks(marks, axis, width, context) {
  const taken = Array(MOST_MARK_LINES).fill(-Infinity);
  return marks
    .filter(({ from, until }) => until >= axis.from && from <= axis.until)
    .sort((a, b) => a.from - b.from || b.until - a.until)
    .map((mark) => {
      const [left, right] = [mark.from, mark.until].map((time) => pixelOf(axis, width, time));
      const room = context.measureText(mark.text).width + 9;
      const labelAt = left + room > width && left > room ? left - room : Math.max(left, 0);
      const end = Math.max(right, labelAt + room);
      const line = taken.findIndex((edge) => edge <= Math.min(left, labelAt) + 1);
      if (line >= 0) taken[line] = end;
      return { mark, left, right, end, line, labelAt };
    });
}

/** @param {HTMLCanvasElement} canvas @param {number} width @param {ReturnType<typeof placeMarks>} placed */
function drawMarks(canvas, width, placed) {
  const lines = placed.reduce((most, { line }) => Math.max(most, line + 1), 1);
  const hasSpare = placed.some(({ line }) => line < 0);
  const context = freshContext(canvas, width, lines * MARK_LINE + (hasSpare ? 8 : 0));
  const theme = themeColours();
  for (const { mark, left, right, line, labelAt } of placed) {
    const [y, height] = line < 0 ? [lines * MARK_LINE, 8] : [line * MARK_LINE, MARK_LINE - 1];
    context.fillStyle = theme("mark");
    context.fillRect(left, y, 1.5, height);
    context.fillRect(left, y + height - 2, right - left, 2);
    if (right > left) context.fillRect(right - 1.5, y + height - 6, 1.5, 6);
    context.fillStyle = theme("text");
    if (line >= 0) context.fillText(mark.text, labelAt + 5, y + 8);
  }
}

/** @param {Trace} trace @param {State} state @param {Behaviours} behaviours @param {Axis} axis @param {number} width */
export function marksLane(trace, state, behaviours, axis, width) {
  const canvas = element("canvas", { role: "img", "aria-label": "Marks" });
  const placed = placeMarks(trace.marks, axis, width, freshContext(canvas, width, MARK_LINE));
  /** @param {number} time @param {number} y */
  const marksAt = (time, y) => {
    const x = pixelOf(axis, width, time);
    const line = y < MOST_MARK_LINES * MARK_LINE ? Math.floor(y / MARK_LINE) : -1;
    return placed
      .filter((each) => each.line === line)
      .filter(({ left, right, end, labelAt }) =>
        line < 0 ? x >= left - 4 && x <= right + 4 : x >= Math.min(left - 4, labelAt) && x <= end,
      )
      .map(({ mark }) => mark);
  };
  drawMarks(canvas, width, placed);
  behaviours.set(canvas, {
    describe: (time, y) => {
      const marks = marksAt(time, y);
      const lines = marks
        .slice(0, MARKS_IN_TOOLTIP)
        .map(({ text, from, until }) =>
          until > from ? `${text}: ${formatSeconds(until - from)}` : text,
        );
      if (marks.length > lines.length) lines.push(`and ${marks.length - lines.length} more`);
      return lines.map((line) => element("div", {}, line));
    },
    click: (time, y) => {
      const span = marksAt(time, y).findLast(({ from, until }) => until > from);
      if (span) selectRange(trace, state, span.from, span.until);
    },
  });
  return laneElement("Marks", formatCount(trace.markCount), canvas);
}
