/* Unpacks the data that page.c has put into the page. */
/** @import { Comparison, Series, Trace, Tree } from "./types.js" */

class NumberReader {
  /** @param {Uint8Array} bytes @param {number} position */
  constructor(bytes, position) {
    this.bytes = bytes;
    this.position = position;
  }

  /** @template {Uint32Array | Float64Array} T @param {T} column @returns {T} */
  fill(column) {
    const bytes = this.bytes;
    let position = this.position;
    for (let i = 0; i < column.length; i++) {
      let byte = bytes[position++];
      let number = byte & 127;
      for (let scale = 128; byte > 127; scale *= 128) {
        byte = bytes[position++];
        number += (byte & 127) * scale;
      }
      column[i] = number;
    }
    this.position = position;
    return column;
  }

  /** Each number is the change from the last: even for up, odd for down.
   * @template {Uint32Array | Float64Array} T @param {T} column @returns {T} */
  fillChanges(column) {
    this.fill(column);
    for (let i = 0, last = 0; i < column.length; i++) {
      last += column[i] & 1 ? -(column[i] + 1) / 2 : column[i] / 2;
      column[i] = last;
    }
    return column;
  }
}

/** @param {Tree} tree */
function linkTree({ parent, key, firstChild, nextSibling, outer, functions }) {
  for (let node = parent.length - 1; node > 0; node--) {
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  const innermost = new Uint32Array(functions.length);
  for (let node = firstChild[0]; node;) {
    outer[node] = innermost[key[node] >> 1];
    innermost[key[node] >> 1] = node;
    let next = firstChild[node];
    for (; !next && node; node = parent[node]) {
      innermost[key[node] >> 1] = outer[node];
      next = nextSibling[node];
    }
    node = next;
  }
}

/**
 * @typedef {object} Packed
 * @property {string[]} texts
 * @property {[string, number, number, boolean, boolean, number][]} functions
 * @property {[number, number][]} places
 * @property {number} nodeCount
 * @property {number} leafCount
 * @property {number} shortened
 */

/** @param {Packed} packed @param {NumberReader} reader @returns {Tree} */
function readTree({ texts, functions, places, nodeCount, leafCount, shortened }, reader) {
  const kinds = /** @type {const} */ (["named", "unnamed", "marker"]);
  const tree = {
    functions: functions.map(([name, module, kind, inKernel, inScript, place]) => ({
      name,
      module: texts[module],
      kind: kinds[kind],
      inKernel,
      inScript,
      place,
    })),
    places: places.map(([file, line]) => ({ file: texts[file], line })),
    parent: reader.fill(new Uint32Array(nodeCount)).map((distance, node) => node - distance),
    key: reader.fill(new Uint32Array(nodeCount)),
    leafNode: reader.fillChanges(new Uint32Array(leafCount)),
    leafPlace: reader.fill(new Uint32Array(leafCount)),
    firstChild: new Uint32Array(nodeCount),
    nextSibling: new Uint32Array(nodeCount),
    outer: new Uint32Array(nodeCount),
    shortened,
  };
  linkTree(tree);
  return tree;
}

/** @param {{name: string, unit: number, length: number}} about @param {NumberReader} reader @returns {Series} */
function readSeries({ name, unit, length }, reader) {
  const series = {
    name,
    unit,
    step: reader.fillChanges(new Float64Array(length)),
    length: reader.fill(new Float64Array(length)),
    amount: reader.fill(new Float64Array(length)),
    count: reader.fill(new Uint32Array(length)),
    thread: reader.fill(new Uint32Array(length)),
    subject: reader.fill(new Uint32Array(length)),
  };
  for (let i = 0, highest = 0; i < length; i++) {
    series.subject[i] ||= highest + 1;
    highest = Math.max(highest, series.subject[i]);
  }
  return series;
}

/** @param {string} base64 @returns {Promise<Trace | Comparison>} */
export async function unpack(base64) {
  const text = atob(base64);
  const zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  const stream = new Response(zipped).body?.pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  const end = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const description = JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)));
  const reader = new NumberReader(bytes, end);
  const tree = readTree(description, reader);
  const series = description.series.map((/** @type {Parameters<typeof readSeries>[0]} */ about) =>
    readSeries(about, reader),
  );
  return { ...(description.comparison ?? description), tree, series };
}
