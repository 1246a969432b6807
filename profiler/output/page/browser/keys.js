/* What the page's keys have in common. */

/** With Alt, Ctrl or Meta, a key belongs to the browser, as Alt+Left does. @param {KeyboardEvent} event */
export function isPlainKey({ altKey, ctrlKey, metaKey }) {
  return !altKey && !ctrlKey && !metaKey;
}

/** @param {Element} list @returns {HTMLElement[]} */
function rowButtons(list) {
  return [...list.querySelectorAll("[data-row]")].filter((each) => each instanceof HTMLElement);
}

/** Of the rows that the list has now, Tab stops at one only. @param {Element} list */
export function keepOneTabStop(list) {
  const rows = rowButtons(list);
  const stop =
    rows.find((row) => row === document.activeElement) ??
    rows.find((row) => row.matches('.chosen *, [aria-pressed="true"]')) ??
    rows[0];
  for (const row of rows) row.tabIndex = row === stop ? 0 : -1;
}

/** The arrows up and down, Home and End then move between its buttons that have `data-row`. @param {HTMLElement} list */
export function moveByArrows(list) {
  list.addEventListener("focusin", () => keepOneTabStop(list));
  list.addEventListener("keydown", (event) => {
    const rows = rowButtons(list);
    const at = rows.findIndex((row) => row === event.target);
    const next = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key];
    if (at < 0 || next === undefined || !isPlainKey(event)) return;
    event.preventDefault();
    rows[next]?.focus();
  });
}
