/* The main steps once more, in the distribution's Firefox, which Playwright cannot drive. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "puppeteer-core";
import { assertShows, countPixels, report, rowsOf, scratch, truecycle } from "./harness.js";
import { rowFor } from "./recordings.js";

const FIREFOX = process.env.FIREFOX ?? "/usr/bin/firefox-esr";
const OFFLINE = { "network.dns.disabled": true, "network.proxy.type": 0, "network.trr.mode": 5 };

test("Firefox shows the same", { skip: !existsSync(FIREFOX) && "needs firefox-esr" }, async (t) => {
  const browser = await launch({
    browser: "firefox",
    executablePath: FIREFOX,
    extraPrefsFirefox: OFFLINE,
    env: { ...process.env, HOME: scratch },
    timeout: 120000,
  });
  t.after(() => browser.close());
  const [page] = await browser.pages();
  await page.setViewport({ width: 1280, height: 1400 });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  const textOf = (selector) => page.$eval(selector, (found) => found.textContent);
  const pixels = (selector, colour) => page.$eval(selector, countPixels, [colour]);
  const show = async (file) => {
    await page.goto(pathToFileURL(join(scratch, file)).href);
    await page.waitForSelector("#summary");
  };

  await show("two.html");
  const ruler = await (await page.$("#timeline canvas")).boundingBox();
  assertShows(await textOf("#total strong"), report("two.etl").metrics.cpu_time_s.value);
  await page.keyboard.type("/late_work");
  assertShows(await textOf("#matched"), rowFor("late_work", "two.etl").total_share);
  assert.ok((await pixels("#flame canvas", "found")) > 1000);
  await page.keyboard.press("Enter");
  assert.match(await textOf("#zoomed"), /^late_work/);
  await page.mouse.move(ruler.x + 100, ruler.y + 5);
  await page.mouse.down();
  await page.mouse.move(ruler.x + 700, ruler.y + 5, { steps: 2 });
  await page.mouse.up();
  const range = new URLSearchParams(await page.evaluate(() => location.hash.slice(1)));
  const { rows } = report("two.etl", "--range", `${range.get("from")}s`, `${range.get("to")}s`);
  assertShows(
    await textOf("#total strong"),
    rows.reduce((sum, row) => sum + row.self_s, 0),
  );

  await show("locks.html");
  assert.ok((await pixels(".lane.thread canvas", "lock")) > 100);
  await page.click("#lock-list button");
  assertShows(
    (await rowsOf(page, "#lock-list"))[0][0],
    report("locks.etl", "--view", "locks").rows[0].wait_s,
  );
  await page.click(".lane.thread:nth-last-child(1 of .lane) canvas");
  const idle = await textOf("#wait");
  assert.match(idle, /was blocked for.*condition/);
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowRight");
  assert.notEqual(await textOf("#wait"), idle);

  truecycle("compare", "two.etl", "many.etl", "--html", "firefox.html");
  await show("firefox.html");
  await page.click("[aria-sort] button");
  assert.match(await textOf("#order"), /largest rise first/);
  assert.deepEqual(faults, []);
});
