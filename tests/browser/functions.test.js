/* The table of functions, and the panel of one. */
import assert from "node:assert/strict";
import test from "node:test";
import { focusedText, open, press, rowsOf } from "./harness.js";
import "./recordings.js";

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
