// One production row at a time, to label with one key. The server sends no guess with it.

import { undo } from "./actions.js";
import { get } from "./api.js";
import { Deck } from "./deck.js";
import { byId, fill, make } from "./dom.js";
import { onKeys } from "./keys.js";
import { isolated, tickBox, tickBoxesOf, ticked } from "./parts.js";

/** @typedef {{text: string[], where: string}} Row */

/** All but L, S and U, which are commands. */
const KEYS = [..."1234567890abcdefghijkmnopqrtvwxyz"];
const FEW_LABELS = 10;

/** @type {Pick<import("./api.js").About, "labels" | "multi_label" | "fields">} */
let task = { labels: [], multi_label: false, fields: [] };
const finder = byId("find-label");

/** @returns {Promise<Row | null>} */
async function nextRow() {
  const { row } = await get("production/next");
  fill("no-row", "Every row has been labelled or skipped.");
  byId("no-row").hidden = Boolean(row);
  byId("row").classList.toggle("done", !row);
  return row;
}

/** @param {Row | null} row */
function show(row) {
  if (!row) return;
  const fields = row.text.flatMap((text, at) => [
    row.text.length > 1 && make("span", { class: "field" }, isolated(task.fields[at])),
    make("p", { dir: "auto" }, text),
  ]);
  fill("row-number", row.where);
  fill("row-text", ...fields);
  byId("row-text").scrollTop = 0;
  for (const box of tickBoxesOf("answers")) box.checked = false;
}

const deck = new Deck("row", nextRow, show);

/** @param {string[]} labels */
function answer(labels) {
  const row = deck.take();
  if (row) deck.settle("production/label", { text: row.text, labels });
}

/** Gives the row a label or, if it may have many, ticks or unticks one. @param {string} label */
function choose(label) {
  const box = tickBoxesOf("answers").find((one) => one.value === label);
  if (!box) answer([label]);
  else if (deck.take()) box.checked = !box.checked;
}

function skip() {
  const row = deck.take();
  if (row) deck.settle("production/skip", { text: row.text });
}

/**
 * Enter must then confirm, and not press a button that was clicked before.
 * @param {string} label
 */
function chooseByKey(label) {
  if (task.multi_label) byId("row").focus({ preventScroll: true });
  choose(label);
}

const confirm = () => task.multi_label && answer(ticked("answers"));

/** The labels that fit what is typed into the finder, the best first. */
function found() {
  const typed = finder.value.trim().toLowerCase();
  /** @param {string} label */
  const rank = (label) => (label.toLowerCase() === typed ? -1 : label.toLowerCase().indexOf(typed));
  const fitting = task.labels.filter((label) => label.toLowerCase().includes(typed));
  return typed ? fitting.sort((one, other) => rank(one) - rank(other)) : fitting;
}

function drawAnswers() {
  const fitting = found();
  const inSight = [...fitting, ...ticked("answers")];
  const choices = task.labels.map((label, at) => {
    const key = at < KEYS.length && make("kbd", {}, KEYS[at].toUpperCase());
    const choice = task.multi_label
      ? tickBox(label, key)
      : make("button", { type: "button", value: label }, isolated(label), key);
    choice.id = `answer-${label}`;
    choice.toggleAttribute("hidden", !inSight.includes(label));
    choice.classList.toggle("best-fit", Boolean(finder.value) && label === fitting[0]);
    return choice;
  });
  fill("answers", ...choices);
}

byId("answers").onclick = (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (button) choose(button.value);
  else if (!deck.take()) event.preventDefault();
};
byId("confirm").onclick = confirm;
byId("skip-row").onclick = skip;
finder.oninput = drawAnswers;
finder.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing || event.repeat) return;
  event.preventDefault();
  if (!finder.value.trim()) return void confirm();
  const [best] = found();
  if (!best || !deck.take()) return;
  choose(best);
  finder.value = "";
  drawAnswers();
};
onKeys("production", "row", () => ({
  ...Object.fromEntries(task.labels.map((label, at) => [KEYS[at], () => chooseByKey(label)])),
  l: () => finder.focus(),
  s: skip,
  u: undo,
  enter: confirm,
}));

/** @param {import("./api.js").About} about */
export function drawLabelling(about) {
  task = about;
  byId("find").hidden = about.labels.length <= FEW_LABELS;
  byId("confirm").hidden = !about.multi_label;
  drawAnswers();
  deck.resume();
}
