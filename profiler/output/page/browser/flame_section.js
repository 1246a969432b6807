/* The flame graph with its tools: direction, search and zoom. Both kinds of page have it. */
/** @import { Content } from "./dom.js" */
/** @import { Painter } from "./flame_colours.js" */
/** @import { State } from "./state.js" */
/** @import { Frame, Tree, Weights } from "./types.js" */
import { button, element, fillElement, legend, section, switcher } from "./dom.js";
import { Flame } from "./flame.js";
import { formatPlace, formatShare } from "./format.js";
import { bottomUp, followPath, frameName, topDown } from "./frames.js";
import { isPlainKey } from "./keys.js";
import { Matches } from "./matches.js";
import { findFunctions, sumLines } from "./sums.js";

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
    /** What was last drawn, which a zoom does not change.
     * @type {{inputs: unknown[], root: Frame, matches: Matches | null} | undefined} */
    this.graph = undefined;
    this.flame = new Flame(tree, (keys) => this.zoom(keys));
    this.input = element("input", {
      type: "search",
      placeholder: "Search functions  ( / )",
      "aria-label": "Search functions",
    });
    this.input.addEventListener("input", () => state.set({ q: this.input.value }, true));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && isPlainKey(event)) this.stepToMatch(event.shiftKey ? -1 : 1);
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.input.focus();
    });
    this.tools = element("span", { class: "tools" });
    this.matched = element("output", { id: "matched" });
    this.steps = element(
      "span",
      { class: "switcher" },
      button(
        { "aria-label": "Previous match", "data-repeats": "" },
        () => this.stepToMatch(-1),
        "‹",
      ),
      button({ "aria-label": "Next match", "data-repeats": "" }, () => this.stepToMatch(1), "›"),
    );
    this.footer = element("footer");
    this.element = section(
      "flame",
      title,
      [this.tools, element("span", { class: "tools push" }, this.matched, this.steps, this.input)],
      this.flame.scroller,
      this.flame.caption,
      this.footer,
    );
  }

  /** @param {number[]} keys */
  zoom(keys, isSmallStep = false) {
    const last = keys.at(-1) ?? -1;
    this.state.set({ zoom: keys.join("."), ...(last < 0 ? {} : { fn: last >> 1 }) }, isSmallStep);
  }

  /** @param {number} direction 1 or -1 */
  stepToMatch(direction) {
    const keys = this.graph?.matches?.beside(this.state.text("zoom"), direction);
    if (keys) this.zoom(keys, true);
  }

  /** @param {FlameContent} content @param {boolean} isBottomUp */
  graphOf({ weights, other }, isBottomUp) {
    const found = this.found();
    const inputs = [weights, other, isBottomUp, found];
    if (this.graph?.inputs.every((input, index) => input === inputs[index])) return this.graph;
    const root = (isBottomUp ? bottomUp : topDown)(this.tree, weights, other);
    const matches = found && new Matches(this.tree, weights, found, root);
    return (this.graph = { inputs, root, matches });
  }

  /** @param {Matches} matches @param {Frame} zoomed @param {FlameContent["format"]} format */
  describeMatches(matches, zoomed, format) {
    const share = (/** @type {Frame} */ frame, /** @type {string} */ whole) =>
      `${formatShare(matches.weightIn(frame), frame.weight)} of ${whole}`;
    const all = `${share(matches.root, "the selection")} matched (${format(matches.weightIn(matches.root))})`;
    if (zoomed === matches.root) return all;
    const place = matches.describePlace(this.state.text("zoom"));
    return `${place ? `Match ${place}` : share(zoomed, "the zoomed box")}; ${all}`;
  }

  /** The functions that the search has found, or null without one. */
  found() {
    const text = this.state.text("q").trim();
    if (text !== this.search.text)
      this.search = { text, found: text ? findFunctions(this.tree, text) : null };
    return this.search.found;
  }

  /** @param {FlameContent} content @returns {(frame: Frame) => Content[]} */
  describer({ weights, format, remark }) {
    /** @type {Map<Frame, number | undefined>} */
    const hottest = new Map();
    return (frame) => {
      const share = `${format(frame.weight)}, ${formatShare(frame.weight, weights.total[0])}`;
      if (frame.key < 0)
        return [
          element("strong", {}, frameName(this.tree, frame)),
          element("div", {}, `${share}. Zoom in to see them.`),
        ];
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
        element("div", {}, share + remark(frame)),
        element("div", { class: "faint" }, traits.filter(Boolean).join(" · ")),
      ];
    };
  }

  /** @param {FlameContent} content */
  show(content) {
    const { state, tree } = this;
    const { format } = content;
    const direction = state.text("view") === "up" ? "up" : "";
    const { root, matches } = this.graphOf(content, direction === "up");
    const path = followPath(root, state.text("zoom").split(".").filter(Boolean).map(Number));
    const zoomed = path[path.length - 1];
    if (this.input.value !== state.text("q")) this.input.value = state.text("q");
    this.matched.textContent = matches ? this.describeMatches(matches, zoomed, format) : "";
    this.steps.hidden = !matches?.weightIn(root);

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
      matches && legend([["found", "a match, or an underline that leads to one"]]),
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
          `${frameName(tree, zoomed)}: ${format(zoomed.weight)}, ${formatShare(zoomed.weight, root.weight)}`,
        ),
    );
    this.flame.show({ path, paint: content.paint, matches, describe: this.describer(content) });
    const shape = `${direction} ${state.text("zoom")}`;
    if (this.shape !== shape) this.flame.scrollTo(path.length - 1);
    this.shape = shape;
  }
}
