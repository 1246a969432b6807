/* The table of functions, and beside it the callers, callees and hot lines of one. */
/** @import { State } from "./state.js" */
/** @import { Tree, Weights } from "./types.js" */
import { barCell, button, element, fillElement, section, table, tableRow } from "./dom.js";
import { formatCount, formatPlace, formatShare } from "./format.js";
import { sumByFunction, sumCalls, sumLines } from "./sums.js";

const FUNCTIONS_AT_A_TIME = 50;
const RELATIVES_SHOWN = 8;

/**
 * @typedef {object} FunctionContent
 * @property {Weights} weights
 * @property {(weight: number) => string} format
 * @property {Float64Array | null} cpi
 * @property {Uint8Array | null} found
 */

export class FunctionSection {
  /** @param {Tree} tree @param {State} state */
  constructor(tree, state) {
    this.tree = tree;
    this.state = state;
    this.limit = FUNCTIONS_AT_A_TIME;
    this.list = element("div", { id: "function-list", class: "scroller" });
    this.detail = element("div", { id: "function-detail" });
    this.note = element("span", { class: "faint" });
    this.element = section(
      "functions",
      "Functions",
      [this.note],
      element("div", { class: "pair" }, this.list, this.detail),
    );
  }

  /** @param {number} index @param {string} group */
  nameCell(index, group) {
    const { name } = this.tree.functions[index];
    const choose = () => this.state.set({ fn: index });
    return element(
      "td",
      { class: "name" },
      index
        ? button({ class: "link", title: name, "data-focus": `${group} ${index}` }, choose, name)
        : "[root]",
    );
  }

  /** @param {string} order @param {string} caption @param {string} chosen */
  sortHeading(order, caption, chosen) {
    return element(
      "th",
      { colspan: "2", class: "figure", "aria-sort": order === chosen ? "descending" : undefined },
      button(
        { class: "link", "data-focus": `sort ${order}` },
        () => this.state.set({ sort: order }),
        caption,
      ),
    );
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
        element("td", { class: "figure" }, format(weight)),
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
        this.nameCell(index, "list"),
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
      this.sortHeading("self", "Self", order),
      this.sortHeading("total", "Total", order),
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
    if (chosen) this.showDetail(content, chosen, sums.self[chosen], sums.total[chosen]);
    else fillElement(this.detail);
  }

  /** @param {FunctionContent} content @param {number} chosen @param {number} self @param {number} total */
  showDetail({ weights, format }, chosen, self, total) {
    const { functions, places } = this.tree;
    const { callers, callees } = sumCalls(this.tree, weights, chosen);
    const lines = sumLines(this.tree, weights, chosen).filter(([place]) => place > 0);
    /** @param {string} id @param {string} title @param {[number, number][]} entries @param {number} whole @param {(key: number) => HTMLElement} cellOf */
    const list = (id, title, entries, whole, cellOf) => {
      const rows = entries
        .slice(0, RELATIVES_SHOWN)
        .map(([key, weight]) =>
          tableRow(
            barCell(formatShare(weight, whole), weight / whole),
            format(weight),
            cellOf(key),
          ),
        );
      const heading =
        entries.length > RELATIVES_SHOWN
          ? `${title}: the first ${RELATIVES_SHOWN} of ${formatCount(entries.length)}`
          : title;
      return entries.length > 0 && element("div", { id }, table(["", "", heading], rows, 2));
    };
    fillElement(
      this.detail,
      element("h3", {}, functions[chosen].name),
      element(
        "p",
        { class: "faint" },
        [`${format(self)} self`, `${format(total)} total`, functions[chosen].module]
          .filter(Boolean)
          .join(" · "),
      ),
      list("callers", "Callers", callers, total, (index) => this.nameCell(index, "caller")),
      list("callees", "Callees", callees, total, (index) => this.nameCell(index, "callee")),
      list("lines", "Hot lines", lines, self, (place) =>
        element(
          "td",
          { class: "name path", title: formatPlace(places[place]) },
          element("bdi", {}, formatPlace(places[place])),
        ),
      ),
      self > 0 &&
        lines.length === 0 &&
        functions[chosen].kind !== "marker" &&
        element("p", { class: "faint" }, "It has no lines: its module has no debug information."),
    );
  }
}
