/* The page of one trace: sums what is selected, and hands that to the sections. */
/** @import { Cpi, Trace, Weights } from "./types.js" */
import { legend, switcher } from "./dom.js";
import { byCode, byCpi, cpiOf } from "./flame_colours.js";
import { FlameSection } from "./flame_section.js";
import { FunctionSection } from "./functions.js";
import { LockSection } from "./locks.js";
import { Selected } from "./selection.js";
import { SelectionBar } from "./selection_bar.js";
import { State } from "./state.js";
import { summarySection, totalsSection } from "./summary.js";
import { sumCpi, weigh } from "./sums.js";
import { Timeline } from "./timeline.js";
import { Waits } from "./waits.js";

/** @param {Trace} trace @param {Selected} selected */
function sumSelection({ tree, series, sources, cpi }, { source, scope, key }) {
  const seriesOf = (/** @type {number} */ index) => series[sources[index].parts[0]];
  return {
    key,
    weights: weigh(
      tree,
      source.parts.map((part) => series[part]),
      scope,
    ),
    cpi: cpi && sumCpi(tree, seriesOf(cpi.cycles), seriesOf(cpi.instructions), scope, cpi),
  };
}

/** @param {Trace} trace @returns {[string, string][]} */
function codeKey({ tree }) {
  /** @type {[string, string][]} */
  const script = [["script", "Python, Java, JavaScript or other generated code"]];
  return [
    ["code", "native code, by module"],
    ...(tree.functions.some(({ inScript }) => inScript) ? script : []),
    ["inlined", "inlined (italic)"],
    ["kernel", "kernel"],
    ["unnamed", "no name"],
    ["marker", "broken stack, or no samples"],
  ];
}

/** @param {Trace} trace @param {HTMLElement} main */
export function showTrace(trace, main) {
  if (trace.totals) return main.replaceChildren(summarySection(trace), totalsSection(trace.totals));
  const state = new State(update);
  const bar = new SelectionBar(trace, state);
  const waits = new Waits(trace);
  const timeline = new Timeline(waits, state);
  const flame = new FlameSection(trace.tree, state, "Flame graph");
  const functions = new FunctionSection(trace, state);
  const locks = trace.locks.length > 0 ? [new LockSection(waits, state, timeline)] : [];
  /* Where threads contend, the locks belong beside the timeline that shows their waits. */
  const isContended = waits.stuck.length > 0 || waits.lockSeconds() > trace.until / 20;
  /** @type {{key: string, weights: Weights, cpi: Cpi | null} | undefined} */
  let sums;

  function update() {
    const selected = new Selected(trace, state);
    if (sums?.key !== selected.key) sums = sumSelection(trace, selected);
    const { weights, cpi } = sums;
    const showsCpi = cpi && state.text("colour") === "cpi";
    bar.show(selected, weights.total[0]);
    timeline.show(selected);
    flame.show({
      weights,
      format: selected.format,
      paint: showsCpi ? byCpi(cpi) : byCode(trace.tree),
      remark: (frame) => {
        const ratio = cpi ? cpiOf(cpi, frame) : NaN;
        const scope =
          frame.node === undefined || !cpi?.withCallees ? "of its own code" : "with its callees";
        return Number.isNaN(ratio) ? "" : `; CPI ${ratio.toFixed(2)} ${scope}`;
      },
      tools: [
        cpi &&
          switcher(
            "Colour",
            [
              ["", "By code"],
              ["cpi", "By CPI"],
            ],
            showsCpi ? "cpi" : "",
            (colour) => state.set({ colour }),
          ),
      ],
      key: legend(
        showsCpi
          ? [
              ["less", cpi.withCallees ? "CPI 0.25" : "CPI of a function's own code: 0.25"],
              ["middle", "1"],
              ["more", "4"],
              ["none", "too few samples"],
            ]
          : codeKey(trace),
      ),
    });
    functions.show({
      weights,
      format: selected.format,
      cpi: cpi?.own ?? null,
      found: flame.found(),
    });
    for (const each of locks) each.show(selected.scope);
  }

  main.replaceChildren(
    summarySection(trace),
    bar.element,
    ...(isContended
      ? [timeline, ...locks, flame, functions]
      : [timeline, flame, functions, ...locks]
    ).map((part) => part.element),
  );
  update();
}
