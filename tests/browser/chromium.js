/* The distribution's Chromium. Playwright downloads none of its own. */
import { chromium } from "playwright-core";

/** @returns {Promise<import("playwright-core").Browser>} */
export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
}

/** Drags over the ruler, between two fractions of its width. */
export async function dragRange(page, from, to) {
  const { x, y, width } = await page.locator("#timeline canvas").first().boundingBox();
  await page.mouse.move(x + from * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 5, { steps: 3 });
  await page.mouse.up();
}
