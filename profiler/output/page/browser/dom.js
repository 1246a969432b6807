/* Makes elements. Text only ever becomes a text node, so a name from a trace cannot be markup. */

/** @typedef {Node | string | false | null | undefined} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | undefined>} attributes
 * @param {...Content} content
 */
export function element(tag, attributes = {}, ...content) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) made.setAttribute(name, value);
  fillElement(made, ...content);
  return made;
}

/** Keeps the keyboard's place, at the element with the same `data-focus` or else at its section.
 * @param {Element} parent @param {...Content} content */
export function fillElement(parent, ...content) {
  const focus =
    parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-focus");
  parent.replaceChildren(
    ...content.filter((part) => typeof part === "string" || part instanceof Node),
  );
  if (!focus) return;
  const again =
    parent.querySelector(`[data-focus="${CSS.escape(focus)}"]`) ?? parent.closest("[tabindex]");
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** A double click acts once, unless the button has `data-repeats`.
 * @param {Record<string, string | undefined>} attributes @param {() => void} action @param {...Content} content */
export function button(attributes, action, ...content) {
  const made = element("button", { type: "button", ...attributes }, ...content);
  made.addEventListener(
    "click",
    ({ detail }) => (detail < 2 || "data-repeats" in attributes) && action(),
  );
  return made;
}

/** A row of buttons, of which one is pressed.
 * @param {string} label @param {[string, string][]} choices values and captions
 * @param {string} chosen @param {(value: string) => void} choose */
export function switcher(label, choices, chosen, choose) {
  const buttons = choices.map(([value, caption]) =>
    button(
      { "aria-pressed": String(value === chosen), "data-focus": `${label} ${value}` },
      () => choose(value),
      caption,
    ),
  );
  return element("span", { class: "switcher", role: "group", "aria-label": label }, ...buttons);
}

/** @param {string} id @param {string} title @param {Content[]} tools @param {...Content} content */
export function section(id, title, tools, ...content) {
  return element(
    "section",
    { id, tabindex: "-1" },
    element("header", {}, element("h2", {}, title), ...tools),
    ...content,
  );
}

/** @param {Content[]} headings @param {HTMLTableRowElement[]} rows @param {number} figures how many columns of them lead */
export function table(headings, rows, figures) {
  const cells = headings.map((heading) =>
    heading instanceof HTMLTableCellElement ? heading : element("th", {}, heading),
  );
  const all = [element("tr", {}, ...cells), ...rows];
  for (const row of all) for (let i = 0; i < figures; i++) row.cells[i]?.classList.add("figure");
  return element("table", {}, element("thead", {}, all[0]), element("tbody", {}, ...rows));
}

/** @param {string} caption @param {string | undefined} direction as for `aria-sort` @param {() => void} sort */
export function sortHeading(caption, direction, sort) {
  return element(
    "th",
    { class: "figure", "aria-sort": direction },
    button({ class: "link", "data-focus": `sort ${caption}` }, sort, caption),
  );
}

/** A row of the timeline. @param {Content} label @param {string} figure @param {HTMLCanvasElement} canvas */
export function laneElement(label, figure, canvas) {
  return element(
    "div",
    { class: "lane" },
    element("span", {}, element("span", { class: "name" }, label), element("small", {}, figure)),
    canvas,
  );
}

/** @param {...Content} cells */
export function tableRow(...cells) {
  return element(
    "tr",
    {},
    ...cells.map((cell) => (cell instanceof HTMLTableCellElement ? cell : element("td", {}, cell))),
  );
}

/** A cell whose background is filled as far as its share. @param {string} text @param {number} share */
export function barCell(text, share) {
  return element("td", { class: "bar", style: `--share: ${Math.min(share || 0, 1) * 100}%` }, text);
}

/** @param {[string, string][]} entries the class of a swatch, and what it means */
export function legend(entries) {
  const items = entries.map(([kind, meaning]) =>
    element("span", {}, element("i", { class: `swatch ${kind}` }), meaning),
  );
  return element("span", { class: "legend" }, ...items);
}
