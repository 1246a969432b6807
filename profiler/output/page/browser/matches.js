/* Where in the flame graph a search has found something. */
/** @import { Frame, Tree, Weights } from "./types.js" */

const MOST_MATCHES = 200;

export class Matches {
  /** @param {Tree} tree @param {Weights} weights @param {Uint8Array} found by function @param {Frame} root */
  constructor({ parent, key }, weights, found, root) {
    this.found = found;
    this.root = root;
    const covered = new Uint8Array(key.length);
    const self = new Float64Array(key.length);
    for (let node = 1; node < key.length; node++) {
      covered[node] = covered[parent[node]] | found[key[node] >> 1];
      self[node] = covered[node] * weights.self[node];
    }
    const total = self.slice();
    for (let node = total.length - 1; node > 0; node--) total[parent[node]] += total[node];
    this.weights = { self, total };
    /** @type {Map<Frame, number>} */
    this.known = new Map();
    /** @type {{keys: number[], weight: number}[] | undefined} */
    this.ranked = undefined;
  }

  /** The weight of the stacks through a box that have a match anywhere. @param {Frame} frame */
  weightIn(frame) {
    const weight = this.known.get(frame) ?? frame.weigh(this.weights);
    this.known.set(frame, weight);
    return weight;
  }

  /** @param {Frame} frame */
  isFound({ key }) {
    return Boolean(this.found[key >> 1]);
  }

  /** The paths to the heaviest boxes that match and lie under no other match. */
  list() {
    if (this.ranked) return this.ranked;
    /** @type {{keys: number[], weight: number}[]} */
    const best = [];
    /** @type {number[]} */
    const keys = [];
    const open = [{ frame: this.root, depth: 0 }];
    for (let next = open.pop(); next; next = open.pop()) {
      const { frame, depth } = next;
      const weight = frame.weigh(this.weights);
      if (weight <= (best[MOST_MATCHES - 1]?.weight ?? 0)) continue;
      keys[depth] = frame.key;
      if (this.isFound(frame)) {
        best.push({ keys: keys.slice(1, depth + 1), weight });
        best.sort((a, b) => b.weight - a.weight).splice(MOST_MATCHES);
      } else
        for (const child of frame.children().toReversed())
          open.push({ frame: child, depth: depth + 1 });
    }
    return (this.ranked = best);
  }

  /** Where a zoom stands among those that were stepped through, or -1. @param {string} zoom */
  placeOf(zoom) {
    return this.ranked?.findIndex(({ keys }) => keys.join(".") === zoom) ?? -1;
  }

  /** @param {string} zoom */
  describePlace(zoom) {
    const [place, count] = [this.placeOf(zoom), this.ranked?.length];
    return place < 0
      ? ""
      : `${place + 1} of ${count === MOST_MATCHES ? "the heaviest " : ""}${count}`;
  }

  /** @param {string} zoom @param {number} direction 1 or -1 @returns {number[] | undefined} */
  beside(zoom, direction) {
    const list = this.list();
    const place = this.placeOf(zoom);
    return list.at(place < 0 ? Math.min(direction, 0) : (place + direction) % list.length)?.keys;
  }
}
