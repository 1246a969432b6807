/* Which processes and threads the timeline lists: the heaviest first, and more on request. */
/** @import { Trace } from "./types.js" */
import { cpuTimeByThread } from "./lanes.js";

const ROWS_AT_A_TIME = 20;

/**
 * @typedef {object} TaskRow
 * @property {"process" | "thread" | "more"} kind
 * @property {number} index of the task; for "more", of the process whose threads are left, or -1
 * @property {number} amount its CPU time; for "more", how many are left
 */

export class TaskRows {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.revealed = "";
    this.threadTimes = cpuTimeByThread(trace);
    this.processTimes = new Float64Array(trace.processes.length);
    const shows = new Uint8Array(trace.threads.length);
    for (const { thread } of trace.series)
      for (let i = 0; i < thread.length; i++) shows[thread[i]] = 1;
    /** @type {number[][]} */
    this.threadsOf = trace.processes.map(() => []);
    trace.threads.forEach(({ process }, thread) => {
      this.processTimes[process] += this.threadTimes[thread];
      if (shows[thread]) this.threadsOf[process].push(thread);
    });
    for (const threads of this.threadsOf)
      threads.sort((a, b) => this.threadTimes[b] - this.threadTimes[a]);
    this.processes = [...trace.processes.keys()].filter(
      (process) =>
        this.threadsOf[process].length > 0 && (process > 0 || this.processTimes[0] > 1e-6),
    );
    this.processes.sort((a, b) => this.processTimes[b] - this.processTimes[a]);
    /** How many threads of a process are listed, and under -1 how many processes. */
    this.listed = new Map([[-1, ROWS_AT_A_TIME]]);
    if (this.processes.length < 4 && this.threadsOf[this.processes[0]]?.length > 1)
      this.toggle(this.processes[0]);
  }

  /** @param {number} process */
  toggle(process) {
    if (!this.listed.delete(process)) this.listed.set(process, ROWS_AT_A_TIME);
  }

  /** Lists a task that a link has selected. True if that changes the rows.
   * @param {{process: number, thread: number}} selected */
  reveal({ process, thread }) {
    if (this.revealed === `${process} ${thread}`) return false;
    this.revealed = `${process} ${thread}`;
    const owner = thread < 0 ? process : this.trace.threads[thread].process;
    const needs = [
      [-1, this.processes.indexOf(owner)],
      [owner, this.threadsOf[owner]?.indexOf(thread) ?? -1],
    ].filter(([list, place]) => place >= (this.listed.get(list) ?? 0));
    for (const [list, place] of needs) this.listed.set(list, Math.max(place + 1, ROWS_AT_A_TIME));
    return needs.length > 0;
  }

  /** @param {number} process */
  listMore(process) {
    this.listed.set(process, (this.listed.get(process) ?? 0) + 5 * ROWS_AT_A_TIME);
  }

  /** @param {number[]} tasks @param {number} owner @param {(task: number) => TaskRow[]} rowsOf @returns {TaskRow[]} */
  firstOf(tasks, owner, rowsOf) {
    const count = this.listed.get(owner) ?? 0;
    const rows = tasks.slice(0, count).flatMap(rowsOf);
    return count > 0 && count < tasks.length
      ? [...rows, { kind: "more", index: owner, amount: tasks.length - count }]
      : rows;
  }

  rows() {
    return this.firstOf(this.processes, -1, (process) => [
      { kind: "process", index: process, amount: this.processTimes[process] },
      ...this.firstOf(this.threadsOf[process], process, (thread) => [
        { kind: "thread", index: thread, amount: this.threadTimes[thread] },
      ]),
    ]);
  }
}
