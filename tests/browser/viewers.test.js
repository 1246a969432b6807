/* The exports for other viewers, as their makers' own code loads them, against `report`. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "./chromium.js";
import { TESTS, report, run, scratch, truecycle } from "./harness.js";
import "./recordings.js";

const MODULES = join(TESTS, "../node_modules");

function assertNear(found, wanted, margin, what) {
  assert.ok(Math.abs(found - wanted) <= margin, `${what}: ${found}, and not ${wanted}`);
}

/** Its daemon lives in a namespace without a network, for the one script of commands. */
function askFirefoxProfiler(file, ...questions) {
  const script = `cli() { node "$0" "$@"; }; cli load ${file} >/dev/null; trap 'cli stop >/dev/null' EXIT
    ${questions.map((words, i) => `cli ${words} --json >answer${i}.json`).join("\n")}`;
  run(
    ...["unshare", "--net", "--map-root-user", "env", "PROFILER_CLI_NO_SYMBOLICATE=1"],
    ...[`PROFILER_CLI_SESSION_DIR=${scratch}`, "sh", "-ec", script],
    join(MODULES, ".bin/profiler-cli"),
  );
  return questions.map((_, i) => JSON.parse(readFileSync(join(scratch, `answer${i}.json`))));
}

const exported = (...words) => JSON.parse(truecycle("export", "--format", "json", ...words));

test("the Firefox Profiler finds each function's self and total time, and the inlined ones", () => {
  truecycle("export", "many.etl", "-o", "many.firefox.json.gz");
  const [{ functions }, tree] = askFirefoxProfiler(
    "many.firefox.json.gz",
    "thread functions --limit 0",
    "thread samples-top-down",
  );
  const { rows } = report("many.etl");
  assert.ok(rows.length > 100);
  for (const row of rows) {
    const found = functions.find(
      ({ name, library }) => name === row.function && (!library || library === row.module),
    );
    assertNear(found.selfSamples, row.self_s * 1000, 0.001, row.function);
    assertNear(found.totalSamples, row.total_s * 1000, 0.001, row.function);
  }
  assert.match(JSON.stringify(tree), /"name":"churn"[^}]*"inlineStatus":"inlined"/);
});

test("it finds the processes, the marks and the lines", () => {
  truecycle("export", "two.etl", "-o", "two.firefox.json");
  const [{ threads }, marks] = askFirefoxProfiler(
    "two.firefox.json",
    "thread list",
    "profile markers --search second",
  );
  for (const name of ["early", "late"]) {
    const [wanted] = exported("two.etl", "--process", name, "--columns", "pid,weight:sum");
    const found = threads.find(({ processName }) => processName === name);
    assert.equal(found.pid, String(wanted.pid));
    assertNear(found.cpuMs, wanted["weight:sum"] * 1000, 3, name);
  }
  const [mark] = exported("two.etl", "--table", "marks");
  assertNear(marks.markers[0].duration, mark.duration_s * 1000, 0.001, "the mark");

  const profile = JSON.parse(readFileSync(join(scratch, "two.firefox.json")));
  const { samples, stackTable, frameTable } = profile.threads.find(({ name }) => name === "late");
  const [hottest] = report("two.etl", "--process", "late", "--view", "lines").rows;
  const onLine = samples.stack.filter((i) => frameTable.line[stackTable.frame[i]] === hottest.line);
  assert.equal(onLine.length, hottest.samples);
});

test("it finds every wait, and the whole life of each thread with --source wall", () => {
  truecycle("export", "locks.etl", "--source", "wall", "-o", "locks.firefox.json");
  const [{ markers }, { threads }, { functions }] = askFirefoxProfiler(
    "locks.firefox.json",
    "profile markers --search Blocked --limit 0",
    "thread list",
    "thread functions --limit 0",
  );
  const sum = (numbers) => numbers.reduce((all, one) => all + one, 0);
  const blocked = report("locks.etl").metrics.wait_time_s.value;
  assertNear(sum(markers.map(({ duration }) => duration)), blocked * 1000, 0.01, "blocked");
  const tid = String(threads.find(({ selected }) => selected).tid);
  const [life] = exported("locks.etl", "--source=wall", "--tid", tid, "--columns", "weight:sum");
  assertNear(
    sum(functions.map((f) => f.selfSamples)),
    life["weight:sum"] * 1000,
    3,
    "the thread's life",
  );
});

test("an export of one process tells nothing of the others", () => {
  for (const format of ["firefox", "speedscope"]) {
    const text = truecycle("export", "two.etl", "--process", "late", "--format", format);
    assert.match(text, /late_work/);
    assert.doesNotMatch(text, /early/);
  }
});

test("speedscope shows the totals of report, and has each thread in time order", async (t) => {
  truecycle("export", "many.etl", "-o", "many.speedscope.json");
  const text = readFileSync(join(scratch, "many.speedscope.json"));
  const loader = join(scratch, "speedscope-loader.js");
  writeFileSync(loader, `speedscope.loadFileFromBase64("many.json", "${text.toString("base64")}")`);
  const browser = await launchChromium();
  t.after(() => browser.close());
  const tab = await browser.newPage({ offline: true });
  const page = pathToFileURL(join(MODULES, "speedscope/dist/release/index.html"));
  await tab.goto(`${page}#localProfilePath=${loader}`);
  await tab.getByText("Sandwich").click();
  for (const row of report("many.etl").rows.slice(0, 2)) {
    const cells = await tab.locator("tr", { hasText: row.function }).first().innerText();
    const [total, self] = [...cells.matchAll(/([\d.]+)ms/g)].map((match) => Number(match[1]));
    assertNear(total, row.total_s * 1000, 0.01, cells);
    assertNear(self, row.self_s * 1000, 0.01, cells);
  }

  const { profiles, shared } = JSON.parse(text);
  const changes = (names) => names.filter((name, i) => name !== names[i - 1]);
  const named = (names) => changes(names.filter((name) => name[0] !== "["));
  assert.deepEqual(
    named(profiles[0].samples.map((stack) => shared.frames[stack.at(-1)].name)),
    named(exported("many.etl", "--columns", "time,function").map((row) => row.function)),
  );
});
