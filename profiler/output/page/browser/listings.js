/* A function's hot instructions and source. Unlike all else in its panel, they do not follow the selection. */
/** @import { Content } from "./dom.js" */
/** @import { InstructionRow, SourceRow, Trace } from "./types.js" */
import { barCell, element, table, tableRow } from "./dom.js";
import { formatCount, formatShare } from "./format.js";

/** @param {...Content} content */
function listingNote(...content) {
  return element("p", { class: "faint" }, ...content);
}

/** @param {Content} text @param {number} columns */
function rowAcross(text, columns) {
  return tableRow(element("td", { class: "faint across", colspan: String(columns) }, text));
}

/** The bar is against the hottest row. @param {number | null} share @param {number} most */
function shareCell(share, most) {
  const cell = barCell(share ? formatShare(share, 1) : "", (share ?? 0) / most);
  cell.classList.toggle("hottest", share === most);
  return cell;
}

/** @param {Element} panel once it is in the page */
export function scrollToHottest(panel) {
  for (const listing of panel.querySelectorAll(".listing")) {
    const cell = listing.querySelector(".hottest");
    if (cell instanceof HTMLElement) listing.scrollTop = cell.offsetTop - listing.clientHeight / 2;
  }
}

/** @param {(InstructionRow | null)[]} rows */
function instructionTable(rows) {
  const most = Math.max(...rows.map((row) => row?.self_share ?? 0));
  const lines = rows.flatMap((row, index) => {
    if (!row) return [rowAcross("⋯", 5)];
    const place = row.file && row.line ? `${row.file.split("/").at(-1)}:${row.line}` : "";
    const text = `${"│ ".repeat(row.loop_depth)}${row.instruction ?? "(its code was not kept)"}`;
    const line = tableRow(
      shareCell(row.self_share, most),
      row.samples > 0 && formatCount(row.samples),
      element("td", { class: "faint" }, row.offset),
      element(
        "td",
        { class: "text" },
        text,
        row.target && element("span", { class: "faint" }, `  ${row.target}`),
        row.skid && element("span", { class: "warning" }, "  ↑ skid"),
      ),
      element("td", { class: "faint", title: row.file ?? undefined }, place),
    );
    return row.follows_gap && rows[index - 1] ? [rowAcross("⋯", 5), line] : [line];
  });
  return [
    element(
      "div",
      { id: "instructions", class: "scroller listing", tabindex: "0" },
      table(["Self", "Samples", "Address", "Instruction", "Line"], lines, 2),
    ),
    rows.some((row) => row?.loop_depth) && listingNote("│ marks a loop."),
    rows.some((row) => row?.skid) &&
      listingNote(
        "↑ skid: a sample lands after the instruction that was slow, so suspect the one above.",
      ),
  ];
}

/** @param {(SourceRow | null)[]} rows */
function sourceTable(rows) {
  if (!rows.some((row) => row?.line)) return [];
  const most = Math.max(...rows.map((row) => row?.total_share ?? 0));
  /** @type {SourceRow | undefined} */
  let last;
  const lines = rows.flatMap((row) => {
    if (!row) return [rowAcross("⋯", 4)];
    const lead = [];
    if (row.file !== last?.file)
      lead.push(rowAcross([row.file, row.remark].filter(Boolean).join(": "), 4));
    else if (rows[rows.indexOf(row) - 1] && row.line !== (last.line ?? 0) + 1)
      lead.push(rowAcross("⋯", 4));
    last = row;
    return [
      ...lead,
      tableRow(
        shareCell(row.self_share, most),
        shareCell(row.total_share, most),
        element("td", { class: "figure faint" }, String(row.line ?? "")),
        element("td", { class: "text" }, row.source),
      ),
    ];
  });
  return [
    element(
      "div",
      { id: "source", class: "scroller listing", tabindex: "0" },
      table(["Self", "Total", "Line", "Source"], lines, 2),
    ),
  ];
}

/** @template Row @param {(Row | null)[] | string} listing @param {(rows: (Row | null)[]) => Content[]} tableOf */
function tableOrReason(listing, tableOf) {
  return typeof listing === "string"
    ? [listingNote(listing[0].toUpperCase() + listing.slice(1))]
    : tableOf(listing);
}

/** @param {Trace} trace @param {string} name @returns {Content[]} */
export function listingsOf({ listings, sources, part }, name) {
  const found = listings.functions.find((each) => each.name === name);
  if (!found)
    return [
      listingNote(
        `The page has the code of at most ${listings.most} functions, those with the most samples in their own instructions.`,
      ),
    ];
  const whole = listings.source === 0 ? "CPU time" : sources[listings.source].name;
  const tables = [
    ...tableOrReason(found.instructions, instructionTable),
    ...(found.source === null
      ? [listingNote("The source is included only with --with-source.")]
      : tableOrReason(found.source, sourceTable)),
  ];
  const hasRows = tables.some((each) => each instanceof HTMLDivElement);
  return [
    element("h4", {}, "Hot code"),
    hasRows &&
      listingNote(
        `These figures are of ${part ? "all that the page holds" : "the whole trace"}, not of the selection, as shares of the recording's ${whole}.`,
      ),
    ...tables,
  ];
}
