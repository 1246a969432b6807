/* Waits, locks and wakers in the timeline. */
import assert from "node:assert/strict";
import test from "node:test";
import { dragRange } from "./chromium.js";
import {
  assertAgrees,
  assertShows,
  chosen,
  compile,
  focusedText,
  open,
  pixelsOf,
  press,
  rangeOf,
  report,
  rowsOf,
  truecycle,
} from "./harness.js";
import { needsWakers, recordPage, recordWithTracefs, recordWithoutWakers } from "./recordings.js";

const laneOf = (page, task) => page.locator(`.lane:has([data-task^="${task}"]) canvas`).first();
const tidIn = (text) => Number(/\((\d+)\)/.exec(text)[1]);
const switchesOf = (file) =>
  JSON.parse(truecycle("export", file, "--table", "switches", "--format", "json"));

test("waits: the source switches, a thread selects, and the locks are report's", async (t) => {
  const page = await open(t, "locks.html");
  for (const [caption, source] of [
    ["Blocked", "wait"],
    ["Wall time", "wall"],
  ]) {
    await press(page, caption);
    await assertAgrees(page, "locks.etl", "--source", source);
  }
  const [lock] = report("locks.etl", "--view", "locks").rows;
  const [shown] = await rowsOf(page, "#lock-list");
  assert.equal(shown[2], lock.lock);
  assertShows(shown[0], lock.wait_s);
  await dragRange(page, 0.3, 0.6);
  const thread = page.locator("[data-task^=thread]").first();
  await thread.click();
  const [, tid] = /\((\d+)\)$/.exec(await thread.textContent());
  await assertAgrees(page, "locks.etl", "--source", "wall", "--tid", tid, ...(await rangeOf(page)));
});

test("waits have the colour of their kind, in the rows of threads and of processes", async (t) => {
  const page = await open(t, "locks.html");
  assert.match(await page.textContent("#wait-legend"), /lock.*condition.*sleep/);
  for (const task of ["process", "thread"])
    assert.ok((await pixelsOf(laneOf(page, task), "lock")) > 100, task);
  const swatch = page.locator("#wait-legend canvas").first();
  const plain = await pixelsOf(swatch, "lock");
  assert.ok(plain > 100 && plain < 16 * 11, "a lock has a texture too");
});

test("a clicked lock shows its own waits, and names the threads that waited", async (t) => {
  const page = await open(t, "locks.html");
  const before = await pixelsOf(laneOf(page, "process"), "lock");
  await press(page, "journal_lock");
  assert.ok((await pixelsOf(laneOf(page, "process"), "lock")) < before);
  const waiters = await rowsOf(page, "#lock-waiters");
  assert.ok(waiters.length > 1);
  for (const [time, , thread] of waiters) {
    const { rows } = report("locks.etl", "--view", "locks", "--tid", String(tidIn(thread)));
    assertShows(time, rows.find((row) => row.lock === "journal_lock").wait_s);
  }
  await page.locator("#lock-waiters button").first().click();
  assert.match(await page.textContent("#wait strong"), /lock journal_lock/);
  assert.equal(await focusedText(page), waiters[0][2]);
});

test("a lock says why it has no waiters, or no releasers", async (t) => {
  recordWithoutWakers("blind", "./two_locks", "60", "300");
  const page = await open(t, "blind.html");
  await press(page, "index_lock");
  for (const part of ["#lock-detail", "#timeline footer"])
    assert.match(await page.textContent(part), /Wakers were not recorded/);
  await page.getByLabel("End of the range").fill("0.00001");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent("#lock-detail"), /No thread waited for it in this selection/);
});

test(
  "from a wait, the mouse and the keys step to the thread that ended it",
  needsWakers,
  async (t) => {
    compile("waiter.c", "waiter");
    recordWithTracefs("woken", "--waits", "./waiter");
    const page = await open(t, "woken.html");
    const [[, , releaser]] = await rowsOf(page, "#lock-releasers");
    const [[, , waiter]] = await rowsOf(page, "#lock-waiters");
    const [wait] = switchesOf("woken.etl")
      .filter((row) => row.tid === tidIn(waiter))
      .sort((a, b) => b.wait_time_s - a.wait_time_s);
    assert.equal(tidIn(releaser), wait.waker_tid);

    const lane = page.locator(`canvas[aria-label="CPU use of ${waiter}"]`);
    const middle =
      (wait.left_s + wait.wait_time_s / 2) / report("woken.etl").metrics.elapsed_s.value;
    await lane.click({ position: { x: (await lane.boundingBox()).width * middle, y: 8 } });
    assertShows((await page.textContent("#wait strong")).split("blocked for")[1], wait.wait_time_s);
    await press(page, "Go to the waker");
    assert.equal(await page.textContent("nav .chip"), releaser);
    assert.equal(await page.locator(".overlay .wake").count(), 1);

    await page.goBack();
    await page.getByRole("button", { name: waiter, exact: true }).focus();
    await page.keyboard.press("w");
    assert.equal(await focusedText(page), releaser);
    const picked = await chosen(page, "wait");
    await page.keyboard.press("ArrowLeft");
    assert.notEqual(await chosen(page, "wait"), picked);
    assert.ok((await page.textContent("#wait strong")).startsWith(`${releaser} was blocked`));
  },
);

test("a deadlock stands out", async (t) => {
  compile("deadlock.c", "deadlock");
  recordPage("stuck", "--waits", "sh", "-c", "./early 0.05; timeout 1.5 ./deadlock; true");
  const page = await open(t, "stuck.html");
  assert.match(await page.locator("[data-task]").first().textContent(), /^stuckdeadlock/);
  for (const task of ["process", "thread"])
    assert.ok((await pixelsOf(laneOf(page, task), "stuck")) > 500, task);
  await laneOf(page, "thread").hover();
  assert.match(await page.textContent("#tooltip"), /lock (accounts|ledger).*may be a deadlock/);
  assert.match(await page.textContent("#lock-detail"), /not released to them/);
});
