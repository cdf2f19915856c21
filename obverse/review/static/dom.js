// Building blocks of the views. Texts only ever become text nodes, so they are never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {[string, string][]} Marks Runs of words, each as it was and as it is. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {Child[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.map((child) => child || ""));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * Replaces an element's content. What had the focus keeps it, and open details stay open.
 * @param {string} id
 * @param {Child[]} children
 */
export function fill(id, ...children) {
  const holder = byId(id);
  const focused = holder.contains(document.activeElement) ? document.activeElement?.id : "";
  const open = [...holder.querySelectorAll("details[open]")].map((details) => details.id);
  holder.replaceChildren(...children.map((child) => child || ""));
  for (const details of holder.querySelectorAll("details")) {
    details.open = open.includes(details.id);
  }
  if (focused) byId(focused)?.focus();
}

/** @param {string} text */
export const empty = (text) => make("p", { className: "empty" }, text);

/** A user's text, which may run from right to left, and may wrap after `_`. @param {unknown} text */
export const isolated = (text) =>
  make(
    "bdi",
    {},
    ...String(text)
      .split(/(?<=_)/)
      .flatMap((part) => [part, make("wbr")]),
  );

/** @param {number} share */
export const percent = (share) => (100 * share).toFixed(1);

/** @param {number} share */
export const points = (share) => `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Green or red only if the whole interval is on one side of zero. @param {number[]} gain */
export const tone = ([, low, high]) => (low > 0 ? "good" : high < 0 ? "bad" : "");

/** @param {number} share */
export function bar(share) {
  const filled = make("div");
  filled.style.width = `${100 * Math.max(0, Math.min(1, share))}%`;
  return make("div", { className: "bar" }, filled);
}

/**
 * Both sides of a pair, with the changed words marked.
 * @param {Marks} marks
 * @param {string} label
 * @param {string} revisedLabel
 */
export function pair(marks, label, revisedLabel) {
  /** @param {0 | 1} side */
  const text = (side) => {
    const runs = marks.filter((run) => run[side]);
    const words = runs.flatMap((run) => [
      run[0] === run[1] ? run[0] : make(side ? "ins" : "del", {}, run[side]),
      " ",
    ]);
    return make("div", { dir: "auto" }, ...words);
  };
  const [before, after] = [label, revisedLabel].map((name) => make("span", {}, isolated(name)));
  return make("div", { className: "pair" }, before, text(0), after, text(1));
}

/**
 * @param {string[]} header
 * @param {Child[][]} rows
 * @param {number} left How many of the first columns hold words.
 */
export function table(header, rows, left = 1) {
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const line = (tag, cells) =>
    make(
      "tr",
      {},
      ...cells.map((cell, at) => make(tag, { className: at < left ? "left" : "" }, cell)),
    );
  const body = make("tbody", {}, ...rows.map((row) => line("td", row)));
  return make(
    "div",
    { className: "scroll" },
    make("table", {}, make("thead", {}, line("th", header)), body),
  );
}

/**
 * Puts a labelled box for each text field into an element, and returns the boxes.
 * @param {string} id
 * @param {string[]} labels
 */
export function textBoxes(id, labels) {
  const boxes = labels.map(() => make("textarea", { dir: "auto", rows: 3 }));
  fill(id, ...boxes.map((box, at) => make("label", { className: "field" }, labels[at], box)));
  return boxes;
}
