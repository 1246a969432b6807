/* The flame graph's boxes, in either direction. A box's children are worked out when it is first drawn. */
/** @import { Frame, Tree, Weights } from "./types.js" */
import { formatCount } from "./format.js";

/** @param {number} key @param {number} weight @param {number} before @param {Frame["weigh"]} weighAnew @param {() => Frame[]} find @returns {Frame} */
function lazyFrame(key, weight, before, weighAnew, find) {
  /** @type {Frame[] | undefined} */
  let known;
  return {
    key,
    weight,
    before,
    weigh: weighAnew,
    children: () => (known ??= find().sort((a, b) => b.weight - a.weight || a.key - b.key)),
  };
}

/** @param {Tree} tree @param {Weights} weights @param {Weights} [other] @returns {Frame} */
export function topDown(tree, weights, other, node = 0) {
  const frame = lazyFrame(
    tree.key[node],
    weights.total[node],
    other?.total[node] ?? 0,
    ({ total }) => total[node],
    () => {
      const children = [];
      for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child])
        if (weights.total[child] > 0) children.push(topDown(tree, weights, other, child));
      return children;
    },
  );
  frame.node = node;
  return frame;
}

/**
 * Stacks turned over. A box owns a stretch of one array of the nodes at which stacks end, beside which
 * stands how far up each has got. Finding its children sorts that stretch by the next caller.
 * @param {Tree} tree @param {Weights} weights @param {Weights} [other] @returns {Frame}
 */
export function bottomUp({ parent, key, functions }, weights, other) {
  const ends = new Uint32Array(key.length);
  let count = 0;
  for (let node = 1; node < key.length; node++)
    if (weights.self[node] > 0 || (other && other.self[node] > 0)) ends[count++] = node;
  const reached = ends.slice(0, count);
  const [spareEnds, spareReached] = [new Uint32Array(count), new Uint32Array(count)];
  const sizes = new Uint32Array(functions.length);
  const [sums, otherSums] = [
    new Float64Array(functions.length),
    new Float64Array(functions.length),
  ];
  const inlined = new Uint8Array(functions.length);

  /** @param {number} first @param {number} past @returns {Frame["weigh"]} */
  const weigher =
    (first, past) =>
    ({ self }) =>
      ends.subarray(first, past).reduce((sum, end) => sum + self[end], 0);

  /** @param {number} first @param {number} past @returns {Frame[]} */
  function split(first, past) {
    /** @type {number[]} */
    const seen = [];
    for (let i = first; i < past; i++) {
      const found = key[reached[i]] >> 1;
      if (sizes[found]++ === 0) {
        seen.push(found);
        inlined[found] = 1;
      }
      inlined[found] &= key[reached[i]];
      sums[found] += weights.self[ends[i]];
      if (other) otherSums[found] += other.self[ends[i]];
    }
    let next = first;
    const children = seen.map((found) => {
      const [start, end] = [next, (next += sizes[found])];
      sizes[found] = start;
      return lazyFrame(
        found * 2 + inlined[found],
        sums[found],
        otherSums[found],
        weigher(start, end),
        () => split(start, end),
      );
    });
    for (let i = first; i < past; i++) {
      const place = sizes[key[reached[i]] >> 1]++;
      spareEnds[place] = ends[i];
      spareReached[place] = parent[reached[i]];
    }
    ends.set(spareEnds.subarray(first, past), first);
    reached.set(spareReached.subarray(first, past), first);
    for (const found of seen) sizes[found] = sums[found] = otherSums[found] = 0;
    return children.filter((child) => child.key > 1 && child.weight > 0);
  }
  return lazyFrame(0, weights.total[0], other?.total[0] ?? 0, weigher(0, count), () =>
    split(0, count),
  );
}

/** One box for the children from `first` on, which are too narrow for boxes of their own.
 * @param {Frame} parent @param {number} first @returns {Frame} */
export function restOf(parent, first) {
  if (parent.rest?.key === -1 - first) return parent.rest;
  const children = parent.children().slice(first);
  const sum = (/** @type {(child: Frame) => number} */ of) =>
    children.reduce((all, child) => all + of(child), 0);
  return (parent.rest = lazyFrame(
    -1 - first,
    sum(({ weight }) => weight),
    sum(({ before }) => before),
    (weights) => sum((child) => child.weigh(weights)),
    () => children,
  ));
}

/** @param {Tree} tree @param {Frame} frame */
export function frameName({ functions }, { key, children }) {
  return key < 0
    ? `${formatCount(children().length)} too narrow to draw`
    : functions[key >> 1].name;
}

/** The boxes along a path of keys from the root, as far as they exist. @param {Frame} root @param {number[]} keys */
export function followPath(root, keys) {
  const path = [root];
  for (const key of keys) {
    const children = path[path.length - 1].children();
    const next =
      Number.isInteger(key) && key < 0 && -key <= children.length
        ? restOf(path[path.length - 1], -1 - key)
        : (children.find((child) => child.key === key) ??
          children.find((child) => child.key >> 1 === key >> 1));
    if (!next) break;
    path.push(next);
  }
  return path;
}
