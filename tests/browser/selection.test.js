/* Selecting by range, mark and name, and what the page says when something is amiss. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import {
  TRUECYCLE,
  assertAgrees,
  chosen,
  fragmentOf,
  open,
  press,
  report,
  run,
  scratch,
  truecycle,
  visit,
} from "./harness.js";
import { recordPage } from "./recordings.js";

test("a run that crashed shows its status", async (t) => {
  run("sh", "-c", `${TRUECYCLE} record -q -o crash.etl sh -c 'ulimit -c 0; kill -SEGV $$'; true`);
  truecycle("view", "crash.etl");
  assert.match(
    await (await open(t, "crash.html")).textContent("#summary"),
    /status 139.*Segmentation fault/,
  );
});

test("a file that was cut says so", async () => {
  const whole = readFileSync(join(scratch, "many.html"));
  writeFileSync(join(scratch, "cut.html"), whole.subarray(0, -300));
  const page = await visit("cut.html");
  await page.getByText("This page cannot be shown; the file may be incomplete").waitFor();
});

test("a range outside the trace or the zoom is pointed out", async (t) => {
  const page = await open(t, "two.html");
  await page.getByLabel("Start of the range").fill("90");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent("nav"), /range lies outside the trace/);
  for (const [fragment, part, warning] of [
    ["from=0.1&to=90", "nav", /range is cut to the trace/],
    ["left=80&right=90", "#timeline", /zoom lies outside the trace/],
    ["left=0.3&right=0.4&from=0.1&to=0.2", "#timeline", /range lies outside the zoom/],
  ]) {
    await page.goto(`${page.url().split("#")[0]}#${fragment}`);
    await page.locator(part).getByText(warning).waitFor();
  }
  await page.locator("#timeline canvas").first().press("ArrowRight");
  assert.deepEqual([await chosen(page, "from"), await chosen(page, "to")], ["0.3", "0.31"]);
});

test("a double click is one step", async (t) => {
  const page = await open(t, "two.html");
  const entries = async () => (await fragmentOf(page)) && page.evaluate(() => history.length);
  for (const [target, position] of [
    ["[data-task]"],
    [".tasks canvas >> nth=1"],
    ["#flame canvas", { x: 20, y: 27 }],
    ["text=Bottom-up"],
  ]) {
    const before = await entries();
    await page.dblclick(target, { position });
    assert.equal(await entries(), before + 1, target);
  }
});

test("processes of one name are selected together", async (t) => {
  recordPage("crowd", "sh", "-c", "for i in $(seq 25); do ./early 0.01; done; ./late 0.05");
  const page = await open(t, "crowd.html");
  await press(page, "early × 25");
  const pids = JSON.parse(
    truecycle("export", "crowd.etl", "--table", "processes", "--format", "json"),
  )
    .filter(({ process }) => process === "early")
    .map(({ pid }) => `[pid]:=${pid}`);
  await assertAgrees(page, "crowd.etl", "--filter", pids.join(" OR "));
  await page.keyboard.press("ArrowRight");
  await press(page, "5 more processes");
  assert.equal(await page.getByRole("button", { name: /^early \(/ }).count(), 25);
});

test("marks that are nested or close have lines of their own", async (t) => {
  const marks = (...all) => all.map((words) => `${TRUECYCLE} mark ${words}`).join("; ");
  const script = `${marks("--begin outer", "--begin inner")}; sleep 0.5; ${marks("--end inner", "--end outer")}`;
  recordPage("marked", "sh", "-c", script);
  const page = await open(t, "marked.html");
  const lane = page.locator("canvas[aria-label=Marks]");
  const { width, height } = await lane.boundingBox();
  for (const [name, y] of [
    ["outer", height / 4],
    ["inner", (3 * height) / 4],
  ]) {
    await lane.hover({ position: { x: width / 2, y } });
    assert.match(await page.textContent("#tooltip"), new RegExp(`^${name}`));
  }
});

test("zoomed in, samples of short tasks show no more CPUs than ran", async (t) => {
  recordPage("brief", "sh", "-c", "for i in $(seq 60); do /bin/true; done; ./early 0.5");
  const end = report("brief.etl").metrics.elapsed_s.value;
  const page = await open(t, "brief.html", `left=${end - 0.05}&right=${end - 0.04}`);
  const [, top] = /≤ ([\d.]+) CPUs/.exec(await page.textContent("#timeline"));
  assert.ok(top <= 2, top);
});
