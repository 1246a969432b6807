/* The selection. It lives in the URL's fragment, so a link shows the same, and Back undoes a step. */

export class State {
  /** @param {() => void} changed */
  constructor(changed) {
    this.values = new URLSearchParams(location.hash.slice(1));
    this.changed = changed;
    /** The names that the last step set, if that was a small one. */
    this.run = "";
    addEventListener("popstate", () => {
      this.run = "";
      this.values = new URLSearchParams(location.hash.slice(1));
      changed();
    });
  }

  /** @param {string} name */
  text(name) {
    return this.values.get(name) ?? "";
  }

  /** @param {string} name @param {number} otherwise */
  number(name, otherwise) {
    const value = this.text(name) ? Number(this.text(name)) : NaN;
    return Number.isFinite(value) ? value : otherwise;
  }

  /** An index into a list, or -1. @param {string} name @param {ArrayLike<unknown>} list */
  index(name, list) {
    const value = this.number(name, -1);
    return value in list ? value : -1;
  }

  /** "" takes a value away. A run of small steps, such as letters typed, is one entry in the history.
   * @param {Record<string, string | number>} changes */
  set(changes, isSmallStep = false) {
    const before = String(this.values);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") this.values.delete(name);
      else this.values.set(name, String(value));
    }
    this.changed();
    if (String(this.values) === before) return;
    const run = isSmallStep ? Object.keys(changes).join() : "";
    try {
      history[run && run === this.run ? "replaceState" : "pushState"](null, "", `#${this.values}`);
      this.run = run;
    } catch {
      // Browsers refuse when it happens too often. The next change catches up.
    }
  }
}
