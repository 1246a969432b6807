/* A comparison's tables. That of the functions has the difference too, and can be sorted. */
/** @import { State } from "./state.js" */
/** @import { Comparison } from "./types.js" */
import { element, fillElement, section, sortHeading, table, tableRow } from "./dom.js";
import { weightFormat } from "./format.js";

/** @param {string[]} cells */
function comparedCells([name, ...values]) {
  return [
    element("td", { class: "name", title: name }, name),
    ...values.map((text) =>
      element("td", { class: `figure ${/ (higher|lower)$/.exec(text)?.[1] ?? ""}` }, text),
    ),
  ];
}

/** @param {string[]} headings */
function comparedHeadings(headings) {
  return headings.map((text, column) => element("th", { class: column ? "figure" : "" }, text));
}

/** @param {string[][]} grid the headings first */
export function metricsTable([headings, ...rows]) {
  const lines = rows.map((row) => tableRow(...comparedCells(row)));
  return element(
    "div",
    { id: "metrics", class: "scroller" },
    table(comparedHeadings(headings), lines, 0),
  );
}

/** A click on the heading goes to the next. @type {{sort: string, words: string, direction: string, rank: (difference: number) => number}[]} */
const DIFFERENCE_ORDERS = [
  { sort: "", words: "largest difference first, up or down", direction: "other", rank: Math.abs },
  { sort: "more", words: "largest rise first", direction: "descending", rank: (each) => each },
  { sort: "less", words: "largest fall first", direction: "ascending", rank: (each) => -each },
];

export class ComparedFunctions {
  /** @param {Comparison} comparison @param {State} state */
  constructor(comparison, state) {
    this.comparison = comparison;
    this.state = state;
    this.means = new Map(comparison.means);
    this.list = element("div", { id: "function-list", class: "scroller" });
    this.note = element("span", { id: "order", class: "faint" });
    this.element = section("functions", "Functions", [this.note], this.list);
  }

  /** NaN if a side has no samples. @param {string} name @param {number} side */
  difference(name, side) {
    const means = this.means.get(name);
    return (means?.[side] ?? NaN) - (means?.[0] ?? NaN);
  }

  /** @param {number} side that is set against the first */
  show(side) {
    const { state, comparison } = this;
    const [headings, ...rows] = comparison.functions;
    const format = weightFormat(comparison.inSeconds);
    const chosen = Math.max(
      DIFFERENCE_ORDERS.findIndex(({ sort }) => sort === state.text("sort")),
      0,
    );
    const { words, direction, rank } = DIFFERENCE_ORDERS[chosen];
    const wanted = state.text("q").trim().toLowerCase();
    const lines = rows
      .filter(([name]) => name.toLowerCase().includes(wanted))
      .map((row) => ({ row, difference: this.difference(row[0], side) }))
      .sort((a, b) => rank(b.difference) - rank(a.difference) || 0)
      .map(({ row, difference }) => {
        const sign = difference < 0 ? "−" : "+";
        const text = Number.isNaN(difference) ? "-" : sign + format(Math.abs(difference));
        return tableRow(...comparedCells(row), element("td", { class: "figure" }, text));
      });
    const sortAnew = () => {
      state.set({ sort: DIFFERENCE_ORDERS[(chosen + 1) % DIFFERENCE_ORDERS.length].sort });
      this.list.scrollTop = 0;
    };
    const last = sortHeading(`Difference, ${side + 1} − 1`, direction, sortAnew);
    this.note.textContent = `Self ${comparison.inSeconds ? "time" : "events"}, ${words}.`;
    fillElement(this.list, table([...comparedHeadings(headings), last], lines, 0));
  }
}
