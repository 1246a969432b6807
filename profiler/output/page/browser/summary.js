/* The head of the page: what was recorded, its figures, and whether they can be trusted. */
/** @import { Finding, Metric, Trace } from "./types.js" */
import { element, section, table, tableRow } from "./dom.js";
import { formatCount, formatSeconds, formatShare } from "./format.js";

/** @param {string} name @param {string} title @param {Metric} metric @param {(value: number) => string} format */
function metricTile(name, title, { value, source, reason }, format) {
  return element(
    "div",
    { class: value === null ? "tile missing" : "tile", "data-metric": name },
    element("span", {}, title),
    element("strong", {}, value === null ? "unknown" : format(value)),
    element("small", {}, source ?? reason),
  );
}

/** Those that count in the verdict are open; notes can be opened. @param {Finding[]} findings */
export function findingList(findings) {
  const items = findings.map(({ code, severity, message, remedy }) =>
    element(
      "li",
      { "data-code": code },
      element("span", { class: `badge ${severity}` }, severity),
      element("div", {}, message, element("div", { class: "faint" }, `${remedy} [${code}]`)),
    ),
  );
  const notes = items.filter((_, index) => findings[index].severity === "note");
  const codes = findings.filter(({ severity }) => severity === "note").map(({ code }) => code);
  return element(
    "div",
    { class: "findings" },
    element("ul", {}, ...items.filter((item) => !notes.includes(item))),
    notes.length > 0 &&
      element(
        "details",
        {},
        element(
          "summary",
          {},
          `${notes.length} note${notes.length > 1 ? "s" : ""}: ${[...new Set(codes)].join(", ")}`,
        ),
        element("ul", {}, ...notes),
      ),
  );
}

export function simulatedBanner() {
  return element(
    "p",
    { class: "banner", role: "note" },
    "The counters are simulated. They say nothing about this program or this CPU.",
  );
}

/** @param {Trace} trace */
export function summarySection({ summary, part, totals, failure }) {
  const { metrics } = summary;
  const ratio = (/** @type {number} */ value) => value.toFixed(3);
  /** @type {[string, string, (value: number) => string, boolean][]} */
  const tiles = [
    ["elapsed_s", "Elapsed", formatSeconds, true],
    ["cpu_time_s", "CPU time", formatSeconds, true],
    ["wait_time_s", "Blocked", formatSeconds, metrics.wait_time_s.value !== null],
    ["inactive_time_s", "Runnable", formatSeconds, metrics.inactive_time_s.value !== null],
    ["spin_time_s", "Spinning", formatSeconds, Boolean(metrics.spin_time_s.value)],
    ["major_faults", "Major faults", formatCount, metrics.major_faults.value !== null],
    ["cpi", "CPI", ratio, true],
    ["frequency_ratio", "Frequency ratio", ratio, true],
  ];
  const title = summary.command ?? "A trace written by Windows";
  const facts = [
    summary.cpu,
    !totals && `${formatCount(summary.samples)} sample${summary.samples === 1 ? "" : "s"}`,
    summary.named_time !== null && `${formatShare(summary.named_time, 1)} in named functions`,
    summary.user_space_only && "user space only",
  ];
  document.title = `${title} · truecycle`;
  return element(
    "section",
    { id: "summary" },
    element(
      "header",
      {},
      element("h1", { title }, title),
      element(
        "span",
        { id: "verdict", class: `badge push ${summary.verdict}` },
        `verdict: ${summary.verdict}`,
      ),
    ),
    element("p", { class: "faint" }, facts.filter(Boolean).join(" · ")),
    failure &&
      element(
        "p",
        { id: "failure", class: "banner bad" },
        `The command ended with status ${failure.status}${failure.signal ? `, as after the signal: ${failure.signal}` : ""}. The verdict is only about the recording.`,
      ),
    summary.simulated && simulatedBanner(),
    element(
      "div",
      { class: "tiles" },
      ...tiles
        .filter((tile) => tile[3])
        .map(([name, caption, format]) => metricTile(name, caption, metrics[name], format)),
    ),
    findingList(summary.findings),
    part !== "" &&
      element("p", { id: "part", class: "banner" }, `Below is only this part of the trace:${part}`),
  );
}

/** @param {NonNullable<Trace["totals"]>} totals */
export function totalsSection(totals) {
  const rows = totals.map(({ event, count, note }) =>
    tableRow(
      count === null ? "unknown" : formatCount(count),
      event,
      element("td", { class: "name" }, note),
    ),
  );
  const remark = "This trace holds only counts. For a timeline and stacks, use `truecycle record`.";
  return section(
    "totals",
    "Counters",
    [element("span", { class: "faint" }, remark)],
    table(["Count", "Event", ""], rows, 1),
  );
}
