/* The page of a comparison: its tables, and a flame graph that is coloured by the change. */
/** @import { Comparison } from "./types.js" */
import { ComparedFunctions, metricsTable } from "./comparison_table.js";
import { element, legend, switcher } from "./dom.js";
import { byChange } from "./flame_colours.js";
import { FlameSection } from "./flame_section.js";
import { weightFormat } from "./format.js";
import { State } from "./state.js";
import { findingList, simulatedBanner } from "./summary.js";
import { weigh } from "./sums.js";

/** @param {Comparison} comparison */
function comparisonSummary({ sides, selection, metrics, findings }) {
  const lines = sides.map(({ files, runs, cpu }) =>
    element("li", {}, `${files}: ${runs} run${runs === 1 ? "" : "s"} on ${cpu}`),
  );
  return element(
    "section",
    { id: "summary" },
    element("header", {}, element("h1", {}, "Comparison")),
    element("ol", {}, ...lines),
    sides.some(({ simulated }) => simulated) && simulatedBanner(),
    selection &&
      element(
        "p",
        { id: "part", class: "banner" },
        `Only ${selection}. Counts are known only for whole runs.`,
      ),
    metricsTable(metrics),
    metrics.flat().some((cell) => cell.endsWith(" ?")) &&
      element("p", { class: "faint" }, "? marks a change that these runs cannot tell from noise."),
    findingList(findings),
  );
}

/** @param {Comparison} comparison @param {HTMLElement} main */
export function showComparison(comparison, main) {
  const { tree, series, sides } = comparison;
  const state = new State(update);
  const flame = new FlameSection(tree, state, "Differential flame graph");
  const format = weightFormat(comparison.inSeconds);
  const weights = series.map((side) =>
    weigh(tree, [side], { from: -Infinity, until: Infinity, threads: Uint8Array.of(1) }),
  );

  const functions = new ComparedFunctions(comparison, state);

  function update() {
    const side = Math.max(state.index("side", sides), 1);
    const showsBaseline = state.text("widths") === "baseline";
    const [shown, other] = showsBaseline ? [0, side] : [side, 0];
    functions.show(side);
    flame.show({
      weights: weights[shown],
      other: weights[other],
      format,
      paint: byChange(showsBaseline),
      remark: ({ weight, before }) => {
        const change = showsBaseline ? before - weight : weight - before;
        return ` on side ${shown + 1}; ${format(before)} on side ${other + 1}: ${change < 0 ? "−" : "+"}${format(Math.abs(change))}`;
      },
      tools: [
        sides.length > 2 &&
          switcher(
            "Side",
            sides.slice(1).map((_, index) => [String(index + 1), `${index + 2} against 1`]),
            String(side),
            (value) => state.set({ side: value }),
          ),
        switcher(
          "Widths",
          [
            ["", `Widths of ${side + 1}`],
            ["baseline", "of 1"],
          ],
          showsBaseline ? "baseline" : "",
          (widths) => state.set({ widths }),
        ),
      ],
      key: element(
        "span",
        {},
        legend([
          ["less", "half or less"],
          ["same", "the same"],
          ["more", "twice or more"],
        ]),
        element(
          "div",
          {},
          "What is gone shows with the widths of 1. Colours are not tested against noise; the tables are.",
        ),
      ),
    });
  }

  const hasStacks = weights.some(({ total }) => total[0] > 0);
  document.title = "Comparison · truecycle";
  main.replaceChildren(
    comparisonSummary(comparison),
    ...(hasStacks ? [flame.element, functions.element] : []),
  );
  if (hasStacks) update();
}
