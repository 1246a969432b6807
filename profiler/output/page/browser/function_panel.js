/* One function: its callers, callees, hot lines and code. */
/** @import { FunctionContent } from "./functions.js" */
/** @import { State } from "./state.js" */
/** @import { Trace, Tree } from "./types.js" */
import { barCell, button, element, fillElement, table, tableRow } from "./dom.js";
import { formatCount, formatPlace, formatShare } from "./format.js";
import { keepOneTabStop, moveByArrows } from "./keys.js";
import { listingsOf, scrollToHottest } from "./listings.js";
import { sumCalls, sumLines } from "./sums.js";

const RELATIVES_SHOWN = 8;

/** @param {Tree} tree @param {number} index @param {string} group @param {() => void} choose */
export function functionCell({ functions }, index, group, choose) {
  const { name } = functions[index];
  const attributes = {
    class: "link",
    title: name,
    "data-focus": `${group} ${index}`,
    "data-row": "",
  };
  return element("td", { class: "name" }, index ? button(attributes, choose, name) : "[root]");
}

export class FunctionPanel {
  /** @param {Trace} trace @param {State} state */
  constructor(trace, state) {
    this.trace = trace;
    this.tree = trace.tree;
    this.state = state;
    /** The lists that are shown in full, each with its function. @type {Set<string>} */
    this.unfolded = new Set();
    this.element = element("div", { id: "function-detail", tabindex: "-1" });
    moveByArrows(this.element);
  }

  /** The first row of that list, or else of any. @param {string} id */
  focus(id) {
    const first =
      this.element.querySelector(`#${id} [data-row]`) ?? this.element.querySelector("[data-row]");
    if (first instanceof HTMLElement) first.focus();
  }

  /** The focus stays in the list, so that Enter after Enter walks up or down the calls.
   * @param {string} id @returns {(index: number) => HTMLElement} */
  relativeCell(id) {
    return (index) =>
      functionCell(this.tree, index, id, () => {
        this.state.set({ fn: index });
        this.focus(id);
      });
  }

  /** @param {number} place */
  lineCell(place) {
    const text = formatPlace(this.tree.places[place]);
    return element("td", { class: "name path", title: text }, element("bdi", {}, text));
  }

  /** @param {FunctionContent} content @param {number} chosen @param {number} self @param {number} total */
  show(content, chosen, self, total) {
    const { weights, format } = content;
    const { name, module, kind } = this.tree.functions[chosen];
    const { callers, callees } = sumCalls(this.tree, weights, chosen);
    const lines = sumLines(this.tree, weights, chosen).filter(([place]) => place > 0);
    /** @param {string} id @param {string} title @param {[number, number][]} entries @param {number} whole @param {(key: number) => HTMLElement} cellOf */
    const list = (id, title, entries, whole, cellOf) => {
      const shown = this.unfolded.has(`${id} ${chosen}`)
        ? entries
        : entries.slice(0, RELATIVES_SHOWN);
      const rows = shown.map(([key, weight]) =>
        tableRow(barCell(formatShare(weight, whole), weight / whole), format(weight), cellOf(key)),
      );
      const unfold = () => {
        this.unfolded.add(`${id} ${chosen}`);
        this.show(content, chosen, self, total);
        const next = this.element.querySelectorAll(`#${id} [data-row]`)[RELATIVES_SHOWN];
        (next instanceof HTMLElement ? next : this.element).focus({ preventScroll: true });
      };
      const more =
        shown.length < entries.length &&
        button({ "data-row": "" }, unfold, `Show all ${formatCount(entries.length)}`);
      return (
        entries.length > 0 &&
        element(
          "div",
          { id, class: "scroller" },
          table(["", "", title], rows, 2),
          more && element("div", { class: "more" }, more),
        )
      );
    };
    fillElement(
      this.element,
      element("h3", {}, name),
      element(
        "p",
        { class: "faint" },
        [`${format(self)} self`, `${format(total)} total`, module].filter(Boolean).join(" · "),
      ),
      list("callers", "Callers", callers, total, this.relativeCell("callers")),
      list("callees", "Callees", callees, total, this.relativeCell("callees")),
      list("lines", "Hot lines", lines, self, (place) => this.lineCell(place)),
      self > 0 &&
        lines.length === 0 &&
        kind !== "marker" &&
        element("p", { class: "faint" }, "It has no lines: its module has no debug information."),
      ...(kind === "marker" ? [] : listingsOf(this.trace, name)),
    );
    keepOneTabStop(this.element);
    scrollToHottest(this.element);
  }
}
