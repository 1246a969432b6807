/* The table of functions, and beside it the panel of one. */
/** @import { State } from "./state.js" */
/** @import { Trace, Weights } from "./types.js" */
import {
  barCell,
  button,
  element,
  fillElement,
  section,
  sortHeading,
  table,
  tableRow,
} from "./dom.js";
import { formatCount, formatShare } from "./format.js";
import { FunctionPanel, functionCell } from "./function_panel.js";
import { isPlainKey, keepOneTabStop, moveByArrows } from "./keys.js";
import { sumByFunction } from "./sums.js";

const FUNCTIONS_AT_A_TIME = 50;

/**
 * @typedef {object} FunctionContent
 * @property {Weights} weights
 * @property {(weight: number) => string} format
 * @property {Float64Array | null} cpi
 * @property {Uint8Array | null} found
 */

export class FunctionSection {
  /** @param {Trace} trace @param {State} state */
  constructor(trace, state) {
    this.tree = trace.tree;
    this.state = state;
    this.limit = FUNCTIONS_AT_A_TIME;
    this.list = element("div", { id: "function-list", class: "scroller" });
    this.listed = "";
    this.panel = new FunctionPanel(trace, state);
    this.note = element("span", { class: "faint" });
    this.element = section(
      "functions",
      "Functions",
      [this.note],
      element("div", { class: "pair" }, this.list, this.panel.element),
    );
    moveByArrows(this.list);
    this.element.addEventListener("keydown", (event) => this.press(event));
  }

  /** The arrows right and left move between the table and the panel. @param {KeyboardEvent} event */
  press(event) {
    const { target, key } = event;
    if (!isPlainKey(event) || !(target instanceof HTMLElement) || !target.matches("[data-row]"))
      return;
    const stop = this.list.querySelector('[data-row][tabindex="0"]');
    if (key === "ArrowRight" && this.list.contains(target)) {
      target.click();
      this.panel.focus("callers");
    } else if (key === "ArrowLeft" && stop instanceof HTMLElement) stop.focus();
  }

  /** @param {string} order @param {string} caption @param {string} chosen */
  sortHeadings(order, caption, chosen) {
    return [
      sortHeading(caption, order === chosen ? "descending" : undefined, () =>
        this.state.set({ sort: order }),
      ),
      element("th", { class: "amount" }),
    ];
  }

  /** @param {FunctionContent} content */
  show(content) {
    const { weights, format, cpi, found } = content;
    const whole = weights.total[0];
    const sums = sumByFunction(this.tree, weights);
    const order = this.state.text("sort") === "total" ? "total" : "self";
    const ranked = [...sums.total.keys()].filter(
      (index) => sums.total[index] > 0 && (!found || found[index]),
    );
    ranked.sort((a, b) => sums[order][b] - sums[order][a] || sums.total[b] - sums.total[a]);
    const named = this.state.index("fn", this.tree.functions);
    const chosen = named > 0 && sums.total[named] > 0 ? named : ranked[0];

    const rows = ranked.slice(0, this.limit).map((index) => {
      const figures = [sums.self[index], sums.total[index]].flatMap((weight) => [
        barCell(formatShare(weight, whole), weight / whole),
        element("td", { class: "figure amount" }, format(weight)),
      ]);
      const ratio = cpi
        ? [
            element(
              "td",
              { class: "figure" },
              Number.isNaN(cpi[index]) ? "" : cpi[index].toFixed(2),
            ),
          ]
        : [];
      const row = tableRow(
        ...figures,
        ...ratio,
        functionCell(this.tree, index, "list", () => this.state.set({ fn: index })),
        element("td", { class: "module" }, this.tree.functions[index].module),
      );
      row.classList.toggle("chosen", index === chosen);
      return row;
    });
    const more = () => {
      this.limit += 4 * FUNCTIONS_AT_A_TIME;
      this.show(content);
    };
    const headings = [
      ...this.sortHeadings("self", "Self", order),
      ...this.sortHeadings("total", "Total", order),
      ...(cpi ? [element("th", { class: "figure" }, "CPI")] : []),
      "Function",
      element("th", { class: "module" }, "Module"),
    ];
    this.note.textContent = `${formatCount(ranked.length)} ${found ? "match the search" : "in the selection"}`;
    fillElement(
      this.list,
      table(headings, rows, 0),
      ranked.length > this.limit &&
        element("div", { class: "more" }, button({ "data-focus": "more" }, more, "Show more")),
    );
    keepOneTabStop(this.list);
    const listed = `${order} ${this.state.text("q")}`;
    if (listed !== this.listed) this.list.scrollTop = 0;
    this.listed = listed;
    if (chosen) this.panel.show(content, chosen, sums.self[chosen], sums.total[chosen]);
    else fillElement(this.panel.element);
  }
}
