/* The flame graph: its search, its small boxes, its keys and its colours. */
import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { TESTS, assertShows, chosen, open, pixelsOf, press, report, rowsOf } from "./harness.js";
import { recordPage, rowFor } from "./recordings.js";

const NARROW = { viewport: { width: 768, height: 900 } };

test("marks lead to matches that are narrow or scrolled away", async (t) => {
  const page = await open(t, "many.html", "q=deepest", NARROW);
  const canvas = page.locator("#flame canvas");
  const { height } = await canvas.boundingBox();
  assert.ok((await pixelsOf(canvas, "found", height - 18, height)) >= 20);
  await page.fill("[type=search]", "small29");
  assert.ok((await pixelsOf(canvas, "found", 0, 18)) >= 20);
});

test("Enter and the buttons step through the matches, the heaviest first", async (t) => {
  const page = await open(t, "many.html", "q=shared");
  await page.press("[type=search]", "Enter");
  assert.match(await page.textContent("#matched"), /^Match 1 of 12;/);
  const callers = report("many.etl").rows.filter((row) => /^caller\d/.test(row.function));
  const most = Math.max(...callers.map((row) => row.total_s - row.self_s));
  assertShows(await page.textContent("#zoomed"), most);
  await press(page, "Previous match");
  assert.match(await page.textContent("#matched"), /^Match 12 of 12;/);
  await press(page, "Bottom-up");
  await press(page, "Next match");
  assert.match(await page.textContent("#zoomed"), /^shared/);
});

test("a step scrolls to a match that lies deep", async (t) => {
  const page = await open(t, "many.html", "q=deepest");
  await press(page, "Next match");
  const top = (await chosen(page, "zoom")).split(".").length * 18;
  const [first, height] = await page.$eval(".flame", (flame) => [
    flame.scrollTop,
    flame.clientHeight,
  ]);
  assert.ok(top >= first && top + 18 <= first + height, `${top} from ${first}`);
});

test("zoomed, a search gives the share of what is shown, and names both", async (t) => {
  const page = await open(t, "many.html", "q=caller3");
  await press(page, "Next match");
  await page.fill("[type=search]", "main");
  const text = await page.textContent("#matched");
  assert.match(text, /^100.0 % of the zoomed box; [\d.]+ % of the selection/);
});

test("spaces around a search do not count", async (t) => {
  const page = await open(t, "two.html", "q=late_work+");
  assertShows(await page.textContent("#matched"), rowFor("late_work", "two.etl").total_share);
  assert.equal((await rowsOf(page, "#function-list")).length, 1);
});

test("bottom-up, one box holds the small rest, and a click opens it", async (t) => {
  const page = await open(t, "many.html", "view=up", NARROW);
  const canvas = page.locator("#flame canvas");
  const position = { x: (await canvas.boundingBox()).width - 2, y: 27 };
  await canvas.hover({ position });
  assert.match(await page.textContent("#tooltip"), /^\d+ too narrow to draw/);
  await canvas.click({ position });
  await canvas.hover({ position: { x: 1, y: 45 } });
  assert.match(await page.textContent("#tooltip strong"), /^[\w[]/);
  assert.doesNotMatch(await page.textContent("#tooltip"), /too narrow/);
});

test("the focused box and its caption stay in sight, and Alt+Left is the browser's", async (t) => {
  const page = await open(t, "many.html", "", { viewport: { width: 1000, height: 420 } });
  await page.keyboard.press("Tab");
  await page.locator("#flame canvas").focus();
  await page.evaluate(() => scrollTo(0, 0));
  await page.keyboard.press("ArrowDown");
  const { y, height } = await page.locator(".caption").boundingBox();
  assert.ok(y + height <= 421 && (await page.locator("#flame canvas").boundingBox()).y + 36 <= y);
  for (const canvas of ["#flame canvas", "#timeline canvas"]) {
    const isLeftAlone = await page.$eval(canvas, (target) =>
      target.dispatchEvent(
        new KeyboardEvent("keydown", { key: "ArrowLeft", altKey: true, cancelable: true }),
      ),
    );
    assert.ok(isLeftAlone, canvas);
  }
  assert.equal(await chosen(page, "from"), null);
});

test("a script's frames differ from native ones", async (t) => {
  recordPage("script", "/usr/bin/python3", join(TESTS, "workloads/interpreter.py"), "0.3");
  const page = await open(t, "script.html");
  assert.match(await page.textContent("#flame footer"), /Python/);
  assert.ok((await pixelsOf(page.locator("#flame canvas"), "script-edge")) > 50);
});
