/* The timeline's rows of tasks: their labels and keys, and the outline of the picked wait. */
/** @import { LaneLayers } from "./lane_layers.js" */
/** @import { Selected } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { Scene } from "./task_canvas.js" */
/** @import { TaskRow } from "./task_rows.js" */
/** @import { Behaviours } from "./types.js" */
/** @import { WaitPanel } from "./wait_panel.js" */
import { button, element, fillElement, laneElement } from "./dom.js";
import { formatCount, formatSeconds } from "./format.js";
import { isPlainKey } from "./keys.js";
import { pixelOf } from "./lane_drawing.js";
import { layersOf, peakOf } from "./lane_layers.js";
import { taskChanges } from "./selection.js";
import { describeThreads, drawThread, drawThreads, waitUnderPointer } from "./task_canvas.js";
import { TaskRows } from "./task_rows.js";

export class TaskLanes {
  /** @param {WaitPanel} panel @param {State} state @param {Behaviours} behaviours @param {() => void} redraw */
  constructor(panel, state, behaviours, redraw) {
    this.panel = panel;
    this.waits = panel.waits;
    this.state = state;
    this.behaviours = behaviours;
    this.redraw = redraw;
    this.tasks = new TaskRows(this.waits.trace);
    this.stuckThreads = this.waits.stuck.map((wait) => this.waits.thread(wait));
    /** @type {Map<number, HTMLElement>} */
    this.laneOfThread = new Map();
    this.revealed = "";
    this.inSight = "";
    this.overlay = element("div", { class: "overlay" });
    this.element = element("div", { class: "tasks", tabindex: "-1" });
  }

  /** Those that waited for the chosen lock or released it come first, or else those that are stuck. @param {number[]} lockWaits */
  favour(lockWaits) {
    const { waits } = this;
    const involved = lockWaits.flatMap((wait) => [waits.thread(wait), waits.releaser(wait)]);
    this.tasks.favour(involved.length > 0 ? involved : this.stuckThreads);
    this.element.scrollTop = 0;
  }

  /** The waiter and the waker of the picked wait. */
  pickedThreads() {
    const wait = this.panel.place?.wait;
    if (wait === undefined) return [];
    const { ending, waker } = this.waits.story(wait);
    return [this.waits.thread(wait), ...(ending === "thread" ? [waker] : [])];
  }

  /** True if the rows must be drawn anew. Once revealed, a row can be closed again. @param {Selected} selected */
  reveal({ task }) {
    const wanted = `${task?.kind} ${task?.id} ${this.pickedThreads()}`;
    if (wanted === this.revealed) return false;
    this.revealed = wanted;
    const changes = this.pickedThreads().map((thread) => this.tasks.reveal("thread", thread));
    return (task && this.tasks.reveal(task.kind, task.id)) || changes.includes(true);
  }

  /** @param {TaskRow} task */
  toggle(task) {
    this.tasks.toggle(task);
    this.redraw();
  }

  /** @param {KeyboardEvent} event @param {TaskRow} task @param {Scene} scene */
  press(event, task, { axis }) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || !isPlainKey(event)) return;
    event.preventDefault();
    const start = direction > 0 ? axis.from - 1e-9 : axis.until;
    if (task.threads.length === 1)
      this.panel.pick(this.panel.neighbour(task.threads[0], direction, start), true);
    else if (direction > 0 === (task.listed === 0)) this.toggle(task);
  }

  /** @param {TaskRow} task @param {Scene} scene @param {LaneLayers} layers @param {() => void} select */
  canvasOf({ label, threads }, scene, layers, select) {
    const canvas = element("canvas", { role: "img", "aria-label": `CPU use of ${label}` });
    if (threads.length === 1) drawThread(canvas, scene, threads[0], layers);
    else {
      const top = Math.max(1, Math.round(peakOf([...layers.running, ...layers.runnable])));
      drawThreads(canvas, scene, layers, 20, top);
    }
    this.behaviours.set(canvas, {
      describe: (time) => describeThreads(scene, label, threads, layers, time),
      click: (time) => {
        const wait = waitUnderPointer(scene, threads, time);
        if (wait === undefined) return select();
        this.panel.pick(wait);
        this.focusOn(threads[0]);
      },
    });
    return canvas;
  }

  /** @param {TaskRow} task */
  opener(task) {
    if (task.children.length < 2) return element("i", { class: "opener" });
    return button(
      {
        class: "opener",
        tabindex: "-1",
        "aria-expanded": String(task.listed > 0),
        "aria-label": `${task.kind === "program" ? "Processes" : "Threads"} of ${task.label}`,
        "data-focus": `open ${task.kind} ${task.id}`,
        "data-repeats": "",
      },
      () => this.toggle(task),
    );
  }

  /** @param {TaskRow} task @param {Scene} scene @param {LaneLayers} layers */
  taskLane(task, scene, layers) {
    const { state } = this;
    const { kind, id, label, threads } = task;
    const select = () => state.set(taskChanges(kind, state.text(kind) === String(id) ? "" : id));
    const title = (kind === "process" && this.waits.trace.processes[Number(id)].command) || label;
    const isStuck = threads.some((thread) => this.stuckThreads.includes(thread));
    const name = button(
      { "data-task": `${kind} ${id}`, "data-focus": `${kind} ${id}`, "data-row": "", title },
      select,
      isStuck && kind !== "thread" && element("span", { class: "stuck" }, "stuck"),
      label,
    );
    name.addEventListener("keydown", (event) => this.press(event, task, scene));
    const lane = laneElement(
      name,
      formatSeconds(task.time),
      this.canvasOf(task, scene, layers, select),
    );
    lane.classList.add(kind);
    lane.classList.toggle("bad", isStuck);
    lane.firstElementChild?.prepend(this.opener(task));
    if (threads.length === 1) this.laneOfThread.set(threads[0], lane);
    return lane;
  }

  /** @param {TaskRow} parent */
  moreLane(parent) {
    const more = () => {
      this.tasks.listMore(parent);
      this.redraw();
    };
    const what = parent.kind === "process" ? "threads" : parent.id ? "processes" : "programs";
    return element(
      "div",
      { class: "more" },
      button(
        { "data-focus": `more ${parent.kind} ${parent.id}` },
        more,
        `${formatCount(parent.children.length - parent.listed)} more ${what}`,
      ),
    );
  }

  /** @param {Scene} scene */
  draw(scene) {
    const rows = this.tasks.rows();
    const tasks = rows.flatMap(({ task }) => task ?? []);
    /** @type {Map<TaskRow, LaneLayers>} */
    const layers = new Map();
    const passOf = (/** @type {TaskRow} */ { kind, threads }) =>
      threads.length === 1 ? "thread" : kind;
    for (const pass of new Set(tasks.map(passOf))) {
      const own = tasks.filter((task) => passOf(task) === pass);
      const lanes = own.map(({ threads }) => threads);
      layersOf(this.waits.trace, lanes, scene.axis, scene.width, scene.lock).forEach((each, lane) =>
        layers.set(own[lane], each),
      );
    }
    this.laneOfThread.clear();
    const lanes = rows.map(({ task, parent, depth }) => {
      const own = task && layers.get(task);
      const lane = own ? this.taskLane(task, scene, own) : this.moreLane(parent);
      lane.style.setProperty("--depth", String(depth));
      return lane;
    });
    fillElement(this.element, ...lanes, this.overlay);
  }

  /** @param {number} thread */
  focusOn(thread) {
    const name = this.laneOfThread.get(thread)?.querySelector("[data-task]");
    if (name instanceof HTMLElement) name.focus({ preventScroll: true });
  }

  /** Outlines the picked wait, and joins its end to the row of its waker. @param {Scene} scene */
  showPicked({ axis, width }) {
    const { place } = this.panel;
    const [waiter, waker] = this.pickedThreads().map((thread) => this.laneOfThread.get(thread));
    this.overlay.replaceChildren();
    if (!place || !waiter) return;
    const [left, right] = Object.values(this.waits.span(place.wait)).map((time) =>
      Math.min(Math.max(pixelOf(axis, width, time), -9), width + 9),
    );
    /** @param {string} name @param {number} x @param {number} y @param {number} across @param {number} down */
    const put = (name, x, y, across, down) => {
      const style = `left: ${x}px; top: ${y}px; width: ${across}px; height: ${down}px`;
      this.overlay.append(element("i", { class: name, style }));
    };
    this.overlay.style.cssText = `width: ${width}px; height: ${this.element.scrollHeight}px`;
    put("picked", left - 2, waiter.offsetTop, right - left + 4, waiter.offsetHeight);
    if (waker) {
      const [from, to] = [waker, waiter].map((lane) => lane.offsetTop + lane.offsetHeight / 2);
      put("wake", right - 1, Math.min(from, to), 2, Math.abs(to - from));
      put("waker", right - 5, from - 5, 10, 10);
    }
    const lane = this.laneOfThread.get(place.thread);
    const picked = `${place.wait} ${place.thread}`;
    if (lane && picked !== this.inSight) {
      const lowest = lane.offsetTop + lane.offsetHeight - this.element.clientHeight;
      this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, lowest), lane.offsetTop);
    }
    this.inSight = picked;
  }

  /** @param {Selected} selected @param {Scene} scene */
  showSelection({ task }, scene) {
    const alone = task?.kind === "thread" && this.laneOfThread.get(Number(task.id));
    for (const each of this.element.querySelectorAll("[data-task]")) {
      const isChosen =
        each.getAttribute("data-task") === `${task?.kind} ${task?.id}` ||
        each.closest(".lane") === alone;
      each.setAttribute("aria-pressed", String(isChosen));
    }
    this.showPicked(scene);
  }
}
