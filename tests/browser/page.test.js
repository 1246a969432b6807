/* The page as a user drives it. Its figures are checked against the command line's. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { dragRange } from "./chromium.js";
import {
  TESTS,
  assertAgrees,
  assertShows,
  chosen,
  press,
  rangeOf,
  open,
  report,
  rowsOf,
  run,
  scratch,
  settle,
  truecycle,
} from "./harness.js";
import { recordPage, rowFor } from "./recordings.js";

test("the summary and the sums are those of report", async (t) => {
  const page = await open(t, "two.html");
  const { metrics, verdict } = report("two.etl");
  assert.equal(await page.textContent("#verdict"), `verdict: ${verdict}`);
  for (const name of ["elapsed_s", "cpu_time_s", "cpi"]) {
    const { value, reason } = metrics[name];
    const tile = await page.textContent(`[data-metric=${name}]`);
    if (value === null) assert.ok(tile.includes(`unknown${reason}`), tile);
    else assertShows(await page.textContent(`[data-metric=${name}] strong`), value);
  }
  await assertAgrees(page, "two.etl");
});

test("a dragged range selects, survives a reload, and Back undoes it", async (t) => {
  const page = await open(t, "two.html");
  await dragRange(page, 0.7, 0.25);
  const end = report("two.etl").metrics.elapsed_s.value;
  assert.ok(Math.abs((await chosen(page, "from")) / end - 0.25) < 0.05);
  await assertAgrees(page, "two.etl", ...(await rangeOf(page)));
  await page.reload();
  await page.waitForSelector("#total");
  await assertAgrees(page, "two.etl", ...(await rangeOf(page)));
  await page.goBack();
  await settle(page);
  await assertAgrees(page, "two.etl");
});

test("a click selects a process, or the span of a mark", async (t) => {
  const page = await open(t, "two.html");
  const { pid } = report("two.etl", "--view", "processes").rows.find(
    (row) => row.process === "late",
  );
  await press(page, `late (${pid})`);
  await assertAgrees(page, "two.etl", "--pid", String(pid));
  await page.click("nav .chip");
  const [mark] = JSON.parse(truecycle("export", "two.etl", "--table", "marks", "--format", "json"));
  const lane = page.locator("canvas[aria-label=Marks]");
  const end = report("two.etl").metrics.elapsed_s.value;
  await lane.click({
    position: { x: ((await lane.boundingBox()).width * (mark.time + mark.end_s)) / 2 / end, y: 8 },
  });
  assert.ok(Math.abs((await chosen(page, "from")) - mark.time) < 1e-4);
  assert.ok(Math.abs((await chosen(page, "to")) - mark.end_s) < 1e-4);
});

test("search gives the matched share", async (t) => {
  const page = await open(t, "two.html");
  await page.keyboard.press("/");
  await page.keyboard.type("LATE_w");
  assertShows(await page.textContent("#matched"), rowFor("late_work", "two.etl").total_share);
  assert.deepEqual(
    (await rowsOf(page, "#function-list")).map((cells) => cells.at(-2)),
    ["late_work"],
  );
});

test("bottom-up, a box has a tooltip with its line, and a click zooms to it", async (t) => {
  const page = await open(t, "two.html");
  const [hottest] = report("two.etl").rows;
  await press(page, "Bottom-up");
  const place = { position: { x: 20, y: 27 } };
  await page.hover("#flame canvas", place);
  assert.match(
    await page.textContent("#tooltip"),
    new RegExp(`^${hottest.function}.*early.*\\.[ch]:\\d+$`),
  );
  await page.click("#flame canvas", place);
  assertShows(await page.textContent("#zoomed"), hottest.self_s);
  await page.click("#zoomed");
  assert.equal(await page.locator("#zoomed").count(), 0);
});

test("a function shows its callers and hot lines, and the table sorts by total", async (t) => {
  const page = await open(t, "two.html", "sort=total");
  const most = Math.max(...report("two.etl").rows.map((row) => row.total_s));
  assertShows((await rowsOf(page, "#function-list"))[0][3], most);
  await press(page, "late_work");
  const [caller] = await rowsOf(page, "#callers");
  assert.equal(caller[2], "work");
  assertShows(caller[1], rowFor("late_work", "two.etl").total_s);
  for (const callee of ["spin", "churn"])
    await page.locator("#callees button", { hasText: callee }).click();
  assert.match((await rowsOf(page, "#lines"))[0][2], /spin\.h:\d+$/);
});

test("the keyboard alone selects a range and zooms", async (t) => {
  const page = await open(t, "two.html");
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      assert.ok(presses < 60, `Tab never reaches ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("#timeline canvas");
  for (const key of ["ArrowRight", ...Array(15).fill("ArrowRight"), "Shift+ArrowRight"])
    await page.keyboard.press(key);
  await assertAgrees(page, "two.etl", ...(await rangeOf(page)));
  await page.keyboard.press("Escape");
  await tabTo("#flame canvas");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal((await chosen(page, "zoom")).split(".").length, 2);
  await page.keyboard.press("Escape");
  assert.equal(await chosen(page, "zoom"), null);
});

test("Back undoes a run of keys on the ruler, and a search", async (t) => {
  const page = await open(t, "two.html");
  await page.locator("#timeline canvas").first().focus();
  for (const key of ["ArrowRight", "ArrowRight", "/", "l", "a"]) await page.keyboard.press(key);
  const range = await rangeOf(page);
  assert.equal(await chosen(page, "q"), "la");
  await page.goBack();
  assert.deepEqual([await chosen(page, "q"), await rangeOf(page)], [null, range]);
  await page.goBack();
  assert.match(page.url(), /two\.html\?\d+#?$/);
  await assertAgrees(page, "two.etl");
});

test("a fragment that makes no sense selects everything", async (t) => {
  const fragments = [
    "from=9&to=1&thread=999&process=x&zoom=1.2.x&fn=-4&source=no&left=a",
    "from=90&to=120",
    "left=0.25&right=0.2500000000000001",
  ];
  for (const fragment of fragments)
    await assertAgrees(await open(t, "two.html", fragment), "two.etl");
});

test("a half-width dark window needs no sideways scrolling", async (t) => {
  const page = await open(t, "two.html", "", {
    viewport: { width: 640, height: 900 },
    colorScheme: "dark",
  });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const colour = await page.evaluate(() => getComputedStyle(document.body).color);
  assert.ok(Number(/\d+/.exec(colour)[0]) > 200, colour);
});

test("simulated counters say so, and give a source and CPI", async (t) => {
  recordPage("counted", "--backend", "sim:healthy", "-e", "cycles,instructions", "./early", "0.4");
  const page = await open(t, "counted.html");
  assert.match(await page.textContent(".banner"), /simulated/);
  assertShows(
    await page.textContent("[data-metric=cpi] strong"),
    report("counted.etl").metrics.cpi.value,
  );
  assertShows((await rowsOf(page, "#function-list"))[0][4], report("counted.etl").rows[0].cpi);
  const picture = () => page.$eval("#flame canvas", (canvas) => canvas.toDataURL());
  const byCode = await picture();
  await press(page, "By CPI");
  assert.notEqual(await picture(), byCode);
  await press(page, "cycles");
  await assertAgrees(page, "counted.etl", "--source", "cycles");
});

test("counters without stacks give each box the CPI of its own code", async (t) => {
  recordPage("leaves", "--backend", "sim:healthy", "./wide", "0.4");
  const page = await open(t, "leaves.html", "colour=cpi&q=churn");
  await press(page, "Next match");
  const depth = (await chosen(page, "zoom")).split(".").length;
  await page.fill("[type=search]", "");
  const scrolled = await page.$eval(".flame", (flame) => flame.scrollTop);
  await page.hover("#flame canvas", { position: { x: 20, y: depth * 18 + 9 - scrolled } });
  const [, shown] = /CPI ([\d.]+) of its own code/.exec(await page.textContent("#tooltip"));
  assertShows(shown, rowFor("churn", "leaves.etl").cpi);
});

test("lost samples are drawn as not known", async (t) => {
  const stall = "./early 0.1; kill -STOP $PPID; ./early 0.6; kill -CONT $PPID; ./early 0.1";
  recordPage("lossy", "-F", "10000", "sh", "-c", stall);
  const page = await open(t, "lossy.html");
  assert.match(await page.textContent("#timeline footer"), /not known/);
  const lane = page.locator("canvas[aria-label='CPU use of all']");
  await lane.hover({ position: { x: (await lane.boundingBox()).width * 0.65, y: 10 } });
  assert.match(await page.textContent("#tooltip"), /samples are missing here/);
  await assertAgrees(page, "lossy.etl");
});

test("a starved or dead counter is not known, and not zero", async (t) => {
  recordPage("starved", "--backend", "sim:stolen", "-e", "cycles", "./early", "0.9");
  const page = await open(t, "starved.html", "source=cycles&from=0.8&to=9");
  assert.equal(await page.textContent("#total strong"), "unknown");
  recordPage("dead", "--backend", "sim:penryn", "-e", "cycles,ref-cycles", "./early", "0.2");
  const dead = await open(t, "dead.html");
  await dead.hover("canvas[aria-label='Rate of ref-cycles']");
  assert.match(await dead.textContent("#tooltip"), /^ref-cycles: not known/);
});

test("a trace from stat shows its totals, and no timeline", async (t) => {
  truecycle("stat", "-o", "counts.etl", "./early", "0.1");
  truecycle("view", "counts.etl");
  const page = await open(t, "counts.html");
  const [first] = await rowsOf(page, "#totals");
  assertShows(first[0], report("counts.etl").rows[0].count);
  assert.equal(await page.locator("#timeline").count(), 0);
});

test("a page of a part names that part", async (t) => {
  truecycle("view", "two.etl", "--process", "late", "-o", "part.html");
  const page = await open(t, "part.html");
  assert.match(await page.textContent("#part"), /--process late$/);
  await assertAgrees(page, "two.etl", "--process", "late");
});

test("a range is typed, or chosen by its mark", async (t) => {
  const page = await open(t, "two.html", "from=0.1&to=0.2");
  for (const [end, time] of [
    ["Start", "0.3"],
    ["End", "0.4"],
  ]) {
    await page.getByLabel(`${end} of the range`).fill(time);
    await page.keyboard.press("Enter");
  }
  assert.deepEqual(await rangeOf(page), ["--range", "0.3s", "0.4s"]);
  await page.selectOption("nav select", { index: 1 });
  assert.ok((await chosen(page, "to")) - (await chosen(page, "from")) > 0.19);
});

test("a name that is markup stays text", async (t) => {
  const name = "</script><img src=x onerror=alert(1)><!--";
  run("objcopy", "--strip-debug", `--redefine-sym=early_work=${name}`, "early", "hostile");
  recordPage("hostile", "./hostile", "0.1", name);
  truecycle("compare", "hostile.etl", "two.etl", "--html", "hostile-change.html");
  for (const file of ["hostile.html", "hostile-change.html"]) {
    const page = await open(t, file, "view=up");
    await page.hover("#flame canvas", { position: { x: 20, y: 27 } });
    assert.ok((await rowsOf(page, "#function-list")).flat().some((cell) => cell.includes(name)));
    assert.equal(await page.locator("img").count(), 0);
  }
});

test("a made-up Windows trace with context switches", async (t) => {
  run("/usr/bin/python3", join(TESTS, "cli/windows_trace.py"), "switches", "made.etl");
  truecycle("view", "made.etl");
  await assertAgrees(await open(t, "made.html", "source=wait"), "made.etl", "--source", "wait");
});

const samples = process.env.TRUECYCLE_SAMPLES;
test(
  "a trace that Windows wrote",
  { skip: !samples && "TRUECYCLE_SAMPLES is not set" },
  async (t) => {
    writeFileSync(
      join(scratch, "windows.etl.xz"),
      readFileSync(join(samples, "etl-samples/net.4.5.2.x64.etl.xz")),
    );
    run("xz", "-d", "windows.etl.xz");
    truecycle("export", "windows.etl", "--format", "html", "-o", "windows.page.html");
    const page = await open(t, "windows.page.html");
    await dragRange(page, 0.2, 0.5);
    await assertAgrees(page, "windows.etl", ...(await rangeOf(page)));
  },
);
