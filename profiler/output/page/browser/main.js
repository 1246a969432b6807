import { showComparison } from "./comparison_page.js";
import { unpack } from "./load.js";
import { showTrace } from "./trace_page.js";

const mainElement = /** @type {HTMLElement} */ (document.querySelector("main"));
try {
  const data = await unpack(document.getElementById("data")?.textContent ?? "");
  if ("sides" in data) showComparison(data, mainElement);
  else showTrace(data, mainElement);
} catch (problem) {
  mainElement.textContent = `This page cannot be shown; the file may be incomplete, or the browser older than 2023. ${problem}`;
  throw problem;
}
