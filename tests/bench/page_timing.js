/* page_timing.js PAGE: prints the milliseconds until it is drawn, and the median for a new range. */
import { pathToFileURL } from "node:url";
import { dragRange, launchChromium } from "../browser/chromium.js";

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1400, height: 1200 } });
await page.addInitScript(() => {
  /** Resolves once the next frame is painted. @returns {Promise<number>} */
  const painted = () =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const times = /** @type {Promise<number>[]} */ ([]);
  Object.assign(window, { times });
  new MutationObserver((_, observer) => {
    if (!document.querySelector("#function-list tr")) return;
    observer.disconnect();
    times.push(painted());
  }).observe(document, { childList: true, subtree: true });
  addEventListener(
    "pointerup",
    ({ timeStamp }) => times.push(painted().then((now) => now - timeStamp)),
    true,
  );
});
await page.goto(pathToFileURL(process.argv[2]).href);
await page.waitForSelector("#function-list tr");
for (let drag = 0; drag < 9; drag++) {
  await page.waitForTimeout(300);
  await dragRange(page, 0.02 * drag + 0.01, 0.95 - 0.05 * drag);
}
const [usable, ...redraws] = await page.evaluate("Promise.all(times)");
console.log(usable, redraws.sort((a, b) => a - b)[4]);
await browser.close();
