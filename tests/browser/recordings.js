/* How the tests record, and the programs and pages that several files of them use. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TESTS, TRUECYCLE, compile, report, run, scratch, truecycle } from "./harness.js";

export const rowFor = (name, ...options) =>
  report(...options).rows.find((row) => row.function === name);

function recordUnder(launcher, name, words) {
  run(...launcher, TRUECYCLE, "record", "-q", "-o", `${name}.etl`, ...words);
  assert.equal(truecycle("view", `${name}.etl`), `${join(scratch, name)}.html\n`);
}

const helpers = join(TESTS, "cli/helpers.bash");
const inBash = (script) => [
  "bash",
  "-c",
  `load() { :; }; skip() { echo "$1"; exit; }; source "$0"; ${script}`,
  helpers,
];

export const recordPage = (name, ...words) => recordUnder([], name, words);
export const recordWithTracefs = (name, ...words) =>
  recordUnder(inBash('with_tracefs "$@"'), name, words);

/** The ptrace backend sees no wakers, whatever this machine has mounted. */
export const recordWithoutWakers = (name, ...words) =>
  recordPage(name, "--waits", "--backend", "ptrace", ...words);

export const needsWakers = { skip: run(...inBash("need_wakers")).trim() || false };

/** It has 300 small functions, `shared` with 12 callers, and `deepest` at the end of a long stack. */
function writeWideProgram() {
  const numbers = (count) => [...Array(count).keys()];
  const lines = [
    '#include <stdlib.h>\n#include "spin.h"',
    "OWN_FRAME void shared(void) { churn(200000); }",
    "OWN_FRAME void deepest(void) { churn(400000); }",
    "OWN_FRAME void descend(int n) { if (n) descend(n - 1); else deepest(); KEEP_FRAME(); }",
    ...numbers(12).map((n) => `OWN_FRAME void caller${n}(void) { shared(); KEEP_FRAME(); }`),
    ...numbers(300).map(
      (n) => `OWN_FRAME void small${n}(void) { for (volatile int i = 0; i < ${4000 + n}; i++); }`,
    ),
    "int main(int argc, char **argv) { while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < atof(argv[1])) {",
    ...numbers(12).map((n) => `caller${n}();`),
    ...numbers(300).map((n) => `small${n}();`),
    "descend(70); } }",
  ];
  writeFileSync(join(scratch, "wide.c"), lines.join("\n"));
  run("cc", "-O1", "-g", "-D_GNU_SOURCE", "-I", join(TESTS, "workloads"), "wide.c", "-o", "wide");
}

compile("busy.c", "early", "-DBUSY=early_work");
compile("busy.c", "late", "-DBUSY=late_work");
compile("two_locks.c", "two_locks");
writeWideProgram();
recordPage(
  "two",
  "sh",
  "-c",
  `./early 0.3; ${TRUECYCLE} mark --begin second; ./late 0.2; ${TRUECYCLE} mark --end second`,
);
recordPage("locks", "--waits", "./two_locks", "200", "100");
recordPage("many", "-F", "4000", "./wide", "0.6");
