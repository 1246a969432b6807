/* What the tests of the page share: a scratch directory, truecycle, and a watched browser tab. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchChromium } from "./chromium.js";

export const scratch = mkdtempSync(join(tmpdir(), "truecycle-page."));
export const TRUECYCLE = join(process.env.TRUECYCLE_BUILD, "truecycle");
export const TESTS = fileURLToPath(new URL("..", import.meta.url));
const WIDE = { width: 1280, height: 1000 };
const browser = await launchChromium();
const tab = await browser.newPage();
const devTools = await tab.context().newCDPSession(tab);
const faults = [];
let [pageUrl, visits, watched] = ["", 0, undefined];

tab.setDefaultTimeout(Number(process.env.PAGE_TIMEOUT_MS ?? 30000));
tab.on("console", (message) => faults.push(message.text()));
tab.on("pageerror", (error) => faults.push(error.stack));
tab.on("dialog", (dialog) => faults.push(dialog.message()));
tab.on("request", (request) => request.url().startsWith(pageUrl) || faults.push(request.url()));

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export function run(program, ...words) {
  const env = { ...process.env, DISPLAY: "", WAYLAND_DISPLAY: "", DEBUGINFOD_URLS: "" };
  return execFileSync(program, words, {
    cwd: scratch,
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

export const truecycle = (...words) => run(TRUECYCLE, ...words);
export const report = (...words) =>
  JSON.parse(truecycle("report", "--json", "--limit", "0", ...words));

export function compile(source, output, ...flags) {
  run(
    "cc",
    "-O2",
    "-g",
    "-D_GNU_SOURCE",
    "-pthread",
    join(TESTS, "workloads", source),
    "-o",
    output,
    ...flags,
  );
}

/** Opens a page, in the one tab, since a new one takes longer than most tests. */
export async function visit(file, fragment = "", { viewport = WIDE, colorScheme = "light" } = {}) {
  await Promise.all([
    tab.setViewportSize(viewport),
    tab.emulateMedia({ colorScheme }),
    tab.mouse.move(0, 0),
  ]);
  faults.length = 0;
  pageUrl = pathToFileURL(join(scratch, file)).href;
  await tab.goto(`${pageUrl}?${++visits}#${fragment}`);
  await devTools.send("Page.resetNavigationHistory");
  return tab;
}

/** The test fails if the page then logs anything or asks for anything. */
export async function open(test, ...where) {
  const assertQuiet = () => assert.deepEqual(faults.splice(0), []);
  if (watched === test) assertQuiet();
  else test.after(assertQuiet);
  watched = test;
  await visit(...where);
  await tab.waitForSelector("#summary");
  await settle(tab);
  return tab;
}

export function settle(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

/** Asks the page, and waits for the browser, whose URL and history follow a moment later. */
export async function fragmentOf(page) {
  const href = await page.evaluate(() => location.href);
  await page.waitForURL((url) => url.href === href);
  return new URLSearchParams(new URL(href).hash.slice(1));
}

export const press = (page, name) =>
  page.getByRole("button", { name, exact: true }).first().click();
export const chosen = async (page, name) => (await fragmentOf(page)).get(name);
export const rangeOf = async (page) => [
  "--range",
  `${await chosen(page, "from")}s`,
  `${await chosen(page, "to")}s`,
];
export const focusedText = (page) => page.evaluate(() => document.activeElement.textContent);

/** Runs in the page: how many of a canvas's pixels have a colour of the theme, in CSS pixels `from` to `to` down. */
export function countPixels(canvas, [colour, from = 0, to = canvas.height]) {
  const hex = getComputedStyle(document.body).getPropertyValue(`--${colour}`);
  const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, from, canvas.width, to - from);
  let count = 0;
  for (let at = 0; at < data.length; at += 4)
    count += data[at + 3] > 200 && wanted.every((part, i) => Math.abs(data[at + i] - part) < 3);
  return count;
}

export const pixelsOf = (canvas, ...colourAndRows) => canvas.evaluate(countPixels, colourAndRows);

/** The first figure in `text` is `wanted`, to the digits that it shows. */
export function assertShows(text, wanted) {
  const units = { s: 1, ms: 1e-3, µs: 1e-6, "%": 0.01, M: 1e6, G: 1e9, T: 1e12 };
  const [, whole, fraction = "", unit] = /(\d[\d,]*)(?:\.(\d+))?(?: (s|ms|µs|%|M|G|T)(?!\w))?/.exec(
    text,
  );
  const scale = units[unit] ?? 1;
  const shown = Number(`${whole.replaceAll(",", "")}.${fraction}`) * scale;
  // The page places each end of a wait to the microsecond.
  const margin = (0.501 * scale) / 10 ** fraction.length + (unit?.endsWith("s") ? 2e-6 : 0);
  assert.ok(Math.abs(shown - wanted) <= margin, `"${text}" should show ${wanted}`);
}

/** The cells of a table's rows, as text. */
export function rowsOf(page, selector) {
  return page.$$eval(`${selector} tbody tr`, (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
}

/** The page's total and its table of functions are those of `report` with these options. */
export async function assertAgrees(page, ...options) {
  const { rows } = report(...options);
  const figure = (row, name) => row[`${name}_s`] ?? row[`${name}_events`];
  const shown = await rowsOf(page, "#function-list");
  assertShows(
    await page.textContent("#total strong"),
    rows.reduce((sum, row) => sum + figure(row, "self"), 0),
  );
  assert.equal(shown.length, Math.min(rows.length, 50));
  assert.ok(shown.length > 0);
  for (const cells of shown) {
    const row = rows.find(
      (each) => each.function === cells.at(-2) && (each.module ?? "") === cells.at(-1),
    );
    assert.ok(row, `report lacks ${cells}`);
    assertShows(cells[1], figure(row, "self"));
    assertShows(cells[3], figure(row, "total"));
  }
}
