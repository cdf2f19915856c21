// The pieces that several views show. Every figure comes from the server, already rounded.

import { byId, fill, make } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {[string, string][]} Marks Runs of words, each as it was and as it is. */
/** @typedef {{title: string, header: string[], rows: string[][], left: number, note: string}} Grid */

/** So many fit side by side on a phone. With more, each row wraps. */
const FEW_COLUMNS = 3;

/** @param {string} text */
export const empty = (text) => make("p", { class: "empty" }, text);

/** @param {Child[]} children */
export const note = (...children) => make("p", { class: "note" }, ...children);

/** What stands in for a part that the server has not finished. */
export const pending = (
  /** @type {import("./api.js").Status} */ status,
  /** @type {string} */ doing,
) => empty(status.error ? "This appears once the fault above is mended." : doing);

/** A user's text, which may run from right to left, and may wrap after `_`. @param {string} text */
export const isolated = (text) =>
  make("bdi", {}, ...text.split(/(?<=_)/).flatMap((part, at) => [at > 0 && make("wbr"), part]));

/** A row's labels in words. @param {string[]} labels */
export const named = (labels) => labels.join("; ") || "no label";

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const across = (share) => `${100 * Math.max(0, Math.min(1, share))}%`;

/** A bar of a `share`, over a fainter one of what it was. @param {number} share */
export const bar = (share, before = share) =>
  make(
    "svg",
    { class: "bar", "aria-hidden": "true" },
    make("line", { class: "before", x2: across(before), y1: "50%", y2: "50%" }),
    make("line", { x2: across(share), y1: "50%", y2: "50%" }),
  );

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
  return make("div", { class: "pair" }, before, text(0), after, text(1));
}

/** A table with its title and its note. @param {Grid} grid */
export function table({ title, header, rows, left, note: below }) {
  /** @param {number} at */
  const kind = (at) => at < left && "left";
  const head = header.map((name, at) => make("th", { class: kind(at) }, name));
  const body = rows.map((row) => {
    const cells = row.map((cell, at) =>
      make("td", { class: kind(at), "data-name": header[at] }, cell && isolated(cell)),
    );
    return make("tr", {}, ...cells);
  });
  const parts = [make("thead", {}, make("tr", {}, ...head)), make("tbody", {}, ...body)];
  return make(
    "div",
    { class: "grid" },
    title && make("h3", {}, title),
    make(
      "div",
      { class: "scroll" },
      make("table", { class: header.length <= FEW_COLUMNS && "few" }, ...parts),
    ),
    below && note(below),
  );
}

/**
 * Puts a labelled box for each text field into an element, and returns the boxes.
 * @param {string} id
 * @param {string[]} names
 */
export function textBoxes(id, names) {
  const fields = names.map((name, at) =>
    make(
      "label",
      { class: "field" },
      name,
      make("textarea", { id: `${id}-${at}`, dir: "auto", rows: names.length > 1 ? 2 : 3 }),
    ),
  );
  fill(id, ...fields);
  return names.map((_, at) => byId(`${id}-${at}`));
}

/** A label that a row may have beside others. @param {string} label @param {Child} [key] */
export const tickBox = (label, key) =>
  make("label", {}, make("input", { type: "checkbox", value: label }), isolated(label), key);

/** @param {string} id */
export const tickBoxesOf = (id) => [...byId(id).querySelectorAll("input")];

/** The labels that are ticked inside an element. @param {string} id */
export const ticked = (id) => tickBoxesOf(id).flatMap((box) => (box.checked ? [box.value] : []));
