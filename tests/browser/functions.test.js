/* The table of functions, and the panel of one. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import test from "node:test";
import {
  TESTS,
  assertShows,
  focusedText,
  open,
  press,
  report,
  rowsOf,
  run,
  scratch,
  truecycle,
} from "./harness.js";
import { recordPage } from "./recordings.js";

test("all callers can be listed", async (t) => {
  const page = await open(t, "many.html", "q=shared");
  await press(page, "Show all 12");
  assert.equal((await rowsOf(page, "#callers")).length, 12);
});

test("one key is a step up the callers, and the table is one stop of Tab", async (t) => {
  const page = await open(t, "two.html");
  await page.locator("#function-list tbody button").first().focus();
  await page.keyboard.press("Tab");
  assert.equal(await page.locator("#function-list tbody :focus").count(), 0);
  await page.fill("[type=search]", "late_work");
  await page.locator("#function-list tbody button").press("ArrowRight");
  for (const caller of ["work", "main"]) {
    assert.equal(await focusedText(page), caller);
    await page.keyboard.press("Enter");
    assert.equal(await page.textContent("#function-detail h3"), caller);
  }
});

test("a sort goes back to the top of the table", async (t) => {
  const page = await open(t, "many.html");
  await page.$eval("#function-list", (list) => (list.scrollTop = 300));
  await page.getByRole("button", { name: "Total" }).dispatchEvent("click");
  assert.equal(await page.$eval("#function-list", (list) => list.scrollTop), 0);
});

test("in a narrow window, names keep their room", async (t) => {
  const page = await open(t, "many.html");
  for (const width of [480, 768, 920]) {
    await page.setViewportSize({ width, height: 900 });
    const name = await page.locator("#function-list td.name").first().boundingBox();
    assert.ok(name.width > 260, `${name.width} of ${width}`);
  }
});

test("a function shows report's hot instructions, and says that they ignore the selection", async (t) => {
  const page = await open(t, "two.html", "q=late_work&from=0.35&to=9");
  const { rows } = report("two.etl", "--view", "instructions", "--function", "late_work");
  const [hottest] = rows.sort((a, b) => b.samples - a.samples);
  const cells = (await rowsOf(page, "#instructions")).find(
    ([, , offset]) => offset === hottest.offset,
  );
  assertShows(cells[0], hottest.self_share);
  assertShows(cells[1], hottest.samples);
  assert.ok(cells[3].includes(hottest.instruction), cells[3]);
  assert.match(await page.textContent("#function-detail"), /whole trace, not of the selection/);
});

test("source is in a page only on request, and stays text", async (t) => {
  const secret = "</script><img src=x onerror=alert(1)> secret";
  const loop =
    "while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.2) for (volatile int i = 0; i < 99999; i++);";
  writeFileSync(
    join(scratch, "secret.c"),
    `#include "spin.h"\nint main(void) {\n${loop} /* ${secret} */\n}\n`,
  );
  run(
    "cc",
    "-O1",
    "-g",
    "-D_GNU_SOURCE",
    "-I",
    join(TESTS, "workloads"),
    "secret.c",
    "-o",
    "private",
  );
  recordPage("private", "./private");
  truecycle("export", "private.etl", "-o", "exported.html");
  truecycle("export", "private.etl", "--with-source", "-o", "exported-source.html");
  truecycle("view", "private.etl", "--with-source", "-o", "source.html");
  const holdsSecret = (file) => {
    const [, data] = /id="data">([^<]*)</.exec(readFileSync(join(scratch, file), "utf8"));
    return gunzipSync(Buffer.from(data, "base64")).includes("onerror");
  };
  assert.deepEqual(
    ["private.html", "exported.html", "source.html", "exported-source.html"].map(holdsSecret),
    [false, false, true, true],
  );
  assert.throws(
    () => truecycle("export", "private.etl", "--with-source"),
    /--with-source is for html/,
  );
  const page = await open(t, "source.html");
  assert.ok(
    (await rowsOf(page, "#source")).some((cells) => cells[2] === "3" && cells[3].includes(secret)),
  );
  assert.equal(await page.locator("img").count(), 0);
});
