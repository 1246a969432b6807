// tiers.js WORK MILLISECONDS: JavaScript of several kinds. A comment marks each line that tests expect.
import { Worker, isMainThread, workerData } from "node:worker_threads";

const [work, milliseconds] = isMainThread ? process.argv.slice(2) : workerData;

function inner(value) {
  let sum = value | 0;
  for (let i = 0; i < 3000; i++) sum = (Math.imul(sum, 31) + i) ^ (sum >>> 3); // inner
  return sum;
}

function middle(value) {
  const next = value + 1;
  return inner(next) & 1; // middle
}

function outer() {
  let odd = 0;
  for (let i = 0; i < 20; i++) {
    odd += middle(i); // outer
  }
  return odd;
}

// Closures of two functions take each other's place in the young generation.
const litter = new Array(64);

function redLeaf(count) {
  for (let i = 0; i < count; i++) litter[i & 63] = [i, count];
}

function blueLeaf(count) {
  for (let i = 0; i < count; i++) litter[i & 63] = [count, i];
}

function makeRed(count) {
  return function red() {
    redLeaf(count);
  };
}

function makeBlue(count) {
  return function blue() {
    blueLeaf(count);
  };
}

function closures() {
  for (let i = 0; i < 1000; i++) (Math.random() < 0.5 ? makeRed : makeBlue)(2)();
}

// Calls so short that much of the time goes to making and leaving frames.
function tiny(object) {
  object.next = object;
  return object.value;
}

function small(object) {
  return tiny(object) + 1;
}

const shapes = Array.from({ length: 8 }, (_, i) => ({ [`key${i}`]: i, value: i, next: null }));

function calls() {
  for (let i = 0; i < 5000; i++) small(shapes[i & 7]);
}

const text = "ab".repeat(2000);

function matches() {
  return /(?:a|b)*?c/y.test(text);
}

// One function, exported as "f", that counts its argument down to 0.
const countDown =
  "0061736d0100000001050160017f0003020100070501016600000a10010e000340200041016b22000d000b0b";
let instance;

function assembly() {
  instance ??= new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(countDown, "hex")));
  instance.exports.f(1e6);
}

// Functions of one size and two names, each compiled where the one before has been collected.
let serial = 0;

function compile(kind) {
  return new Function(`
    function ${kind}Inner(sum) { for (let i = 0; i < 3e5; i++) sum ^= i; return sum; }
    return function ${kind}Outer() { return ${kind}Inner(${1e6 + serial++}) + 1; };`)();
}

function callOdd(made) {
  for (let i = 0; i < 20; i++) made();
}

function callEven(made) {
  for (let i = 0; i < 20; i++) made();
}

function replace() {
  if (serial % 2) callOdd(compile("odd"));
  else callEven(compile("even"));
  globalThis.gc();
}

function sleeps() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
}

function repeat(...functions) {
  for (const each of functions) {
    const end = Date.now() + milliseconds / functions.length;
    while (Date.now() < end) each();
  }
}

const works = {
  lines: () => repeat(outer),
  garbage: () => repeat(closures),
  frames: () => repeat(calls),
  foreign: () => repeat(matches, assembly),
  churn: () => repeat(replace),
  waits: () => repeat(sleeps),
  worker: () => new Worker(new URL(import.meta.url), { workerData: ["lines", milliseconds] }),
};
works[work]();

// Frames can be read only while their process lives.
setTimeout(() => {}, 30);
