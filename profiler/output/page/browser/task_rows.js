/*
 * The timeline's rows, as a tree: programs, which are processes of one name, then processes, then
 * threads. The heaviest are listed first, and more on request.
 */
/** @import { Trace } from "./types.js" */
import { formatCount } from "./format.js";
import { cpuTimeByThread } from "./lanes.js";
import { processLabel, threadLabel } from "./selection.js";

const ROWS_AT_A_TIME = 20;
const FEW_PROCESSES = 4;

/**
 * @typedef {object} TaskRow
 * @property {"program" | "process" | "thread"} kind
 * @property {number | string} id an index, or the program's name
 * @property {string} label
 * @property {number[]} threads
 * @property {TaskRow[]} children
 * @property {number} listed how many of those are in sight
 * @property {number} time on a CPU
 *
 * Without a task, it stands for the children of `parent` that are not listed.
 * @typedef {{task?: TaskRow, parent: TaskRow, depth: number}} ListedRow
 */

/** @param {TaskRow["kind"]} kind @param {TaskRow["id"]} id @param {string} label @param {TaskRow[]} children @returns {TaskRow} */
function rowAbove(kind, id, label, children) {
  const threads = children.flatMap((child) => child.threads);
  const time = children.reduce((sum, child) => sum + child.time, 0);
  children.sort((a, b) => b.time - a.time);
  return { kind, id, label, threads, children, listed: 0, time };
}

/** @param {Trace} trace */
function processRows(trace) {
  const times = cpuTimeByThread(trace);
  const shows = new Uint8Array(trace.threads.length);
  for (const { thread } of trace.series)
    for (let i = 0; i < thread.length; i++) shows[thread[i]] = 1;
  /** @type {TaskRow[][]} */
  const threadsOf = trace.processes.map(() => []);
  trace.threads.forEach(({ process }, id) => {
    const row = rowAbove("thread", id, threadLabel(trace, id), []);
    if (shows[id]) threadsOf[process].push({ ...row, threads: [id], time: times[id] });
  });
  return threadsOf
    .map((threads, id) => rowAbove("process", id, processLabel(trace, id), threads))
    .filter(({ id, threads, time }) => threads.length > 0 && (id !== 0 || time > 1e-6));
}

export class TaskRows {
  /** @param {Trace} trace */
  constructor(trace) {
    const processes = processRows(trace);
    /** @type {Map<string, TaskRow[]>} */
    const byName = new Map();
    for (const row of processes) {
      const { name } = trace.processes[Number(row.id)];
      byName.set(name, byName.get(name) ?? []);
      byName.get(name)?.push(row);
    }
    const programs = [...byName].map(([name, rows]) =>
      rows.length > 1
        ? rowAbove("program", name, `${name} × ${formatCount(rows.length)}`, rows)
        : rows[0],
    );
    this.root = { ...rowAbove("program", "", "", programs), listed: ROWS_AT_A_TIME };
    /** @type {Set<number>} */
    this.favoured = new Set();
    for (const row of programs)
      if (row.kind === "program" && (row.children.length <= FEW_PROCESSES || programs.length === 1))
        this.toggle(row);
    const [heaviest] = processes.sort((a, b) => b.time - a.time);
    if (processes.length < FEW_PROCESSES && heaviest?.children.length > 1) this.toggle(heaviest);
  }

  /** @param {TaskRow} row */
  toggle(row) {
    row.listed = row.listed ? 0 : ROWS_AT_A_TIME;
  }

  /** @param {TaskRow} row */
  listMore(row) {
    row.listed += 5 * ROWS_AT_A_TIME;
  }

  /** @param {TaskRow} row */
  isFavoured({ threads }) {
    return this.favoured.size > 0 && threads.some((thread) => this.favoured.has(thread));
  }

  /** @param {TaskRow} row */
  childrenOf({ children }) {
    return [true, false].flatMap((wanted) =>
      children.filter((child) => this.isFavoured(child) === wanted),
    );
  }

  /** Puts these threads first, and opens the rows above them. @param {number[]} threads */
  favour(threads) {
    this.favoured = new Set(threads);
    const open = (/** @type {TaskRow} */ row) => {
      if (row.children.length > 1) row.listed ||= ROWS_AT_A_TIME;
      const first = this.childrenOf(row).slice(0, FEW_PROCESSES);
      first.filter((child) => this.isFavoured(child)).forEach(open);
    };
    open(this.root);
  }

  /** Lists a task that is hidden. True if that changes the rows. @param {TaskRow["kind"]} kind @param {TaskRow["id"]} id */
  reveal(kind, id) {
    let isChanged = false;
    /** @param {TaskRow} row @returns {boolean} */
    const leadsThere = (row) => {
      if (row.kind === kind && row.id === id) return true;
      const place = this.childrenOf(row).findIndex(leadsThere);
      if (place >= row.listed && row.children.length > 1) {
        row.listed = Math.max(place + 1, ROWS_AT_A_TIME);
        isChanged = true;
      }
      return place >= 0;
    };
    leadsThere(this.root);
    return isChanged;
  }

  /** @returns {ListedRow[]} */
  rows(parent = this.root, depth = 0) {
    if (parent.listed === 0) return [];
    const rows = this.childrenOf(parent)
      .slice(0, parent.listed)
      .flatMap((task) => [{ task, parent, depth }, ...this.rows(task, depth + 1)]);
    return parent.listed < parent.children.length ? [...rows, { parent, depth }] : rows;
  }
}
