/* The flame graph with its tools: direction, search and zoom. Both kinds of page have it. */
/** @import { Content } from "./dom.js" */
/** @import { Painter } from "./flame_colours.js" */
/** @import { State } from "./state.js" */
/** @import { Frame, Tree, Weights } from "./types.js" */
import { button, element, fillElement, section, switcher } from "./dom.js";
import { Flame } from "./flame.js";
import { formatPlace, formatShare } from "./format.js";
import { bottomUp, followPath, topDown } from "./frames.js";
import { findFunctions, sumLines, sumMatches } from "./sums.js";

/**
 * @typedef {object} FlameContent
 * @property {Weights} weights
 * @property {Weights} [other] to compare with
 * @property {(weight: number) => string} format
 * @property {Painter} paint
 * @property {(frame: Frame) => string} remark a line for the tooltip
 * @property {Content[]} tools
 * @property {Content} key what the colours mean
 */

export class FlameSection {
  /** @param {Tree} tree @param {State} state @param {string} title */
  constructor(tree, state, title) {
    this.tree = tree;
    this.state = state;
    /** @type {{text: string, found: Uint8Array | null}} */
    this.search = { text: "", found: null };
    this.shape = "";
    this.flame = new Flame(tree, (keys) =>
      state.set({
        zoom: keys.join("."),
        ...(keys.length ? { fn: keys[keys.length - 1] >> 1 } : {}),
      }),
    );
    this.input = element("input", {
      type: "search",
      placeholder: "Search functions  ( / )",
      "aria-label": "Search functions",
    });
    this.input.addEventListener("input", () => state.set({ q: this.input.value }, true));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.input.focus();
    });
    this.tools = element("span", { class: "tools" });
    this.matched = element("output", { id: "matched" });
    this.footer = element("footer");
    this.element = section(
      "flame",
      title,
      [this.tools, element("span", { class: "tools push" }, this.matched, this.input)],
      this.flame.scroller,
      this.flame.caption,
      this.footer,
    );
  }

  /** The functions that the search has found, or null without one. */
  found() {
    const text = this.state.text("q");
    if (text !== this.search.text)
      this.search = { text, found: text ? findFunctions(this.tree, text) : null };
    return this.search.found;
  }

  /** @param {FlameContent} content @returns {(frame: Frame) => Content[]} */
  describer({ weights, format, remark }) {
    /** @type {Map<Frame, number | undefined>} */
    const hottest = new Map();
    return (frame) => {
      const code = this.tree.functions[frame.key >> 1];
      if (!hottest.has(frame))
        hottest.set(frame, sumLines(this.tree, weights, frame.key >> 1, frame.node)[0]?.[0]);
      const hot = hottest.get(frame);
      const place = formatPlace(this.tree.places[hot || code.place]);
      const traits = [
        code.module,
        frame.key & 1 ? "inlined" : "",
        hot && place ? `hottest at ${place}` : place,
      ];
      return [
        element("strong", {}, code.name),
        element(
          "div",
          {},
          `${format(frame.weight)}, ${formatShare(frame.weight, weights.total[0])}${remark(frame)}`,
        ),
        element("div", { class: "faint" }, traits.filter(Boolean).join(" · ")),
      ];
    };
  }

  /** @param {FlameContent} content */
  show(content) {
    const { state, tree } = this;
    const { weights, other, format } = content;
    const direction = state.text("view") === "up" ? "up" : "";
    const root = (direction ? bottomUp : topDown)(tree, weights, other);
    const path = followPath(root, state.text("zoom").split(".").filter(Boolean).map(Number));
    const found = this.found();
    const zoomed = path[path.length - 1];
    if (this.input.value !== state.text("q")) this.input.value = state.text("q");
    const matched = found ? sumMatches(tree, weights, found) : 0;
    this.matched.textContent = found
      ? `${formatShare(matched, root.weight)} matched (${format(matched)})`
      : "";

    fillElement(
      this.tools,
      switcher(
        "Direction",
        [
          ["", "Top-down"],
          ["up", "Bottom-up"],
        ],
        direction,
        (view) => state.set({ view, zoom: "" }),
      ),
      ...content.tools,
    );
    fillElement(
      this.footer,
      content.key,
      root.weight === 0 && element("span", {}, "Nothing was recorded in this selection."),
      tree.shortened > 0 &&
        element(
          "span",
          {},
          `To stay quick, ${formatShare(tree.shortened, 1)} of the stacks have [rare callers] in place of theirs, so totals can be that much too low.`,
        ),
      path.length > 1 &&
        button(
          { id: "zoomed", "data-focus": "zoomed", class: "chip push", title: "Zoom out" },
          () => state.set({ zoom: "" }),
          `${tree.functions[zoomed.key >> 1].name}: ${format(zoomed.weight)}, ${formatShare(zoomed.weight, root.weight)}`,
        ),
    );
    if (this.shape !== `${direction} ${state.text("zoom")}`) this.flame.scrollTo(path.length - 1);
    this.shape = `${direction} ${state.text("zoom")}`;
    this.flame.show({ path, paint: content.paint, found, describe: this.describer(content) });
  }
}
