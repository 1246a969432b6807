/* All the page's arithmetic on weights. Each sum is one pass over flat arrays. */
/** @import { Cpi, Scope, Series, Tree, Weights } from "./types.js" */

/** How much of a cell lies in the scope, from 0 to 1. @param {Series} series @param {number} cell @param {Scope} scope */
export function partWithin({ step, length, thread }, cell, { from, until, threads }) {
  const start = step[cell];
  if (start >= until || !threads[thread[cell]]) return 0;
  const long = length[cell];
  if (long === 0) return start < from ? 0 : 1;
  return Math.max(Math.min(start + long, until) - Math.max(start, from), 0) / long;
}

/** Adds each cell to its subject, as far as it lies in the scope.
 * @param {Series} series @param {Scope} scope @param {Float64Array} sums @param {Float64Array} [counts] */
export function sumBySubject(series, scope, sums, counts) {
  const { amount, count, subject, unit } = series;
  for (let i = 0; i < amount.length; i++) {
    const part = partWithin(series, i, scope);
    if (part === 0) continue;
    sums[subject[i]] += amount[i] * unit * part;
    if (counts) counts[subject[i]] += count[i];
  }
}

/** @param {Tree} tree @param {Series[]} parts @param {Scope} scope @returns {Weights} */
export function weigh({ parent, leafNode }, parts, scope) {
  const byLeaf = new Float64Array(leafNode.length);
  const self = new Float64Array(parent.length);
  for (const series of parts) sumBySubject(series, scope, byLeaf);
  for (let leaf = 1; leaf < byLeaf.length; leaf++) self[leafNode[leaf]] += byLeaf[leaf];
  const total = self.slice();
  for (let node = total.length - 1; node > 0; node--) total[parent[node]] += total[node];
  return { byLeaf, self, total };
}

/** A recursive function counts once in its total. @param {Tree} tree @param {Weights} weights */
export function sumByFunction({ key, outer, functions }, weights) {
  const self = new Float64Array(functions.length);
  const total = new Float64Array(functions.length);
  for (let node = 1; node < key.length; node++) {
    if (weights.total[node] === 0) continue;
    self[key[node] >> 1] += weights.self[node];
    if (!outer[node]) total[key[node] >> 1] += weights.total[node];
  }
  return { self, total };
}

/** @param {Map<number, number>} sums @param {number} key @param {number} weight */
function addTo(sums, key, weight) {
  sums.set(key, (sums.get(key) ?? 0) + weight);
}

/** @param {Map<number, number>} sums */
function heaviestEntries(sums) {
  return [...sums].sort((a, b) => b[1] - a[1]);
}

/** Each pair of caller and callee counts once in a stack. @param {Tree} tree @param {Weights} weights @param {number} chosen */
export function sumCalls({ parent, key, outer }, { total }, chosen) {
  const [callers, callees] = [new Map(), new Map()];
  for (let node = 1; node < key.length; node++) {
    const [callee, caller] = [key[node] >> 1, key[parent[node]] >> 1];
    if (total[node] === 0 || (callee !== chosen && caller !== chosen)) continue;
    let earlier = outer[node];
    while (earlier && key[parent[earlier]] >> 1 !== caller) earlier = outer[earlier];
    if (!earlier && callee === chosen) addTo(callers, caller, total[node]);
    if (!earlier && caller === chosen) addTo(callees, callee, total[node]);
  }
  return { callers: heaviestEntries(callers), callees: heaviestEntries(callees) };
}

/** Its self weight by place, everywhere or in one node.
 * @param {Tree} tree @param {Weights} weights @param {number} chosen @param {number} [node] */
export function sumLines({ key, leafNode, leafPlace }, { byLeaf }, chosen, node) {
  const lines = new Map();
  for (let leaf = 1; leaf < byLeaf.length; leaf++)
    if (byLeaf[leaf] > 0 && (node ? leafNode[leaf] === node : key[leafNode[leaf]] >> 1 === chosen))
      addTo(lines, leafPlace[leaf], byLeaf[leaf]);
  return heaviestEntries(lines);
}

/** 1 for each function whose name has the text, or whose module is so called, in any case. @param {Tree} tree @param {string} text */
export function findFunctions({ functions }, text) {
  const wanted = text.toLowerCase();
  return Uint8Array.from(functions, ({ name, module }, index) =>
    Number(
      index > 0 &&
        (name.toLowerCase().includes(wanted) ||
          [wanted, `[${wanted}]`].includes(module.toLowerCase())),
    ),
  );
}

/** @param {Tree} tree @param {Series} cycles @param {Series} instructions @param {Scope} scope
 * @param {{leastSamples: number, hasStacks: boolean}} sampling @returns {Cpi} */
export function sumCpi(tree, cycles, instructions, scope, { leastSamples, hasStacks }) {
  const [over, under] = [cycles, instructions].map((series) => {
    const weights = weigh(tree, [series], scope);
    return [sumByFunction(tree, weights).self, weights.total].map((sums) =>
      sums.map((sum) => (sum / series.unit > leastSamples - 0.5 ? sum : NaN)),
    );
  });
  const [own, withCallees] = over.map((sums, kind) =>
    sums.map((sum, index) => sum / under[kind][index]),
  );
  return { own, withCallees: hasStacks ? withCallees : null };
}
