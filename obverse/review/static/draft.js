// One row at a time with its draft, to accept, edit or skip. What the user types is never replaced.

import { notify, undo } from "./actions.js";
import { get, latest, post, sleep } from "./api.js";
import { Deck } from "./deck.js";
import { byId, fill, make } from "./dom.js";
import { keep, recall } from "./kept.js";
import { onKeys } from "./keys.js";
import { named, pair, textBoxes, tickBox, tickBoxesOf, ticked } from "./parts.js";

/**
 * @typedef {object} Draft
 * @property {string} id Stands for the row.
 * @property {string[]} text The row's fields.
 * @property {string[]} labels
 * @property {string[]} revised The draft's fields. Until it is written, they are the row's.
 * @property {string[]} target
 * @property {import("./parts.js").Marks} marks
 * @property {boolean} pending Whether it is still being written.
 * @property {string} note
 */

/** @typedef {{revised?: string[], target?: string[]}} Edits What the user changed of a row's draft. */

const POLL_MS = 150;

const menu = byId("target");
/** @type {HTMLInputElement[]} */
let boxes = [];
let hasMany = false;

/** @param {Draft} draft @returns {Edits} */
const editsOf = ({ id }) => recall(`draft ${id}`) ?? {};
/** @param {Draft} draft @param {Edits} edits */
const keepEdits = ({ id }, edits) => keep(`draft ${id}`, edits);
const typed = () => boxes.map((box) => box.value);
const chosen = () => (hasMany ? ticked("targets") : [menu.value]);

/** @returns {Promise<Draft | null>} */
async function nextDraft() {
  const { ready, draft } = await get("draft");
  const why = ready
    ? "Every row has been revised or skipped."
    : "Drafts appear here once the search for shortcuts is done.";
  fill("no-draft", why);
  byId("no-draft").hidden = Boolean(draft);
  byId("draft").classList.toggle("done", !draft);
  return draft;
}

/** @param {Draft | null} draft */
function show(draft) {
  if (!draft) {
    for (const box of boxes) box.value = "";
    return;
  }
  // What was typed while the box waited goes where it would have gone: to the end.
  const [early, edits] = [typed(), editsOf(draft)];
  if (early.join("")) {
    const revised = (edits.revised ?? draft.revised).map((text, at) => text + early[at]);
    keepEdits(draft, { revised, target: edits.target ?? draft.target });
  }
  redraft(draft, edits.target);
}

/** Shows the user's edits of a `draft`, and the drafter's work wherever they made none. @param {Draft} draft */
function draw(draft) {
  const { revised = draft.revised, target = draft.target } = editsOf(draft);
  for (const [at, box] of boxes.entries()) if (box.value !== revised[at]) box.value = revised[at];
  menu.value = target[0];
  for (const box of tickBoxesOf("targets")) box.checked = target.includes(box.value);
  const isDrafts = revised === draft.revised;
  fill("draft-note", draft.note);
  byId("use-draft").hidden = isDrafts || draft.pending;
  byId("accept").ariaDisabled = String(isDrafts && draft.pending);
  fill(
    "draft-marks",
    pair(isDrafts ? draft.marks : marks(draft), named(draft.labels), named(target)),
  );
  if (!isDrafts) markEdits();
}

/** The server's last alignment of a row with what was typed. */
let aligned = { id: "", marks: /** @type {import("./parts.js").Marks} */ ([]) };

/** @param {Draft} draft @returns {import("./parts.js").Marks} */
const marks = (draft) =>
  aligned.id === draft.id ? aligned.marks : [[draft.text.join(" "), typed().join(" ")]];

const markEdits = latest(async () => {
  const [draft, revised] = [deck.shown, typed()];
  if (!draft) return;
  aligned = { id: draft.id, marks: await post("marks", { text: draft.text, revised }) };
  if (deck.shown === draft && editsOf(draft).revised) {
    fill("draft-marks", pair(aligned.marks, named(draft.labels), named(chosen())));
  }
});

let asked = 0;

/**
 * Draws a row at once, and again when its draft toward the `target` is written.
 * @param {Draft} draft
 * @param {string[]} [target] By default, the drafter's choice.
 */
async function redraft(draft, target) {
  const turn = ++asked;
  if (target && named(target) !== named(draft.target)) {
    const whole = draft.text.join(" ");
    const blank = { revised: draft.text, marks: [[whole, whole]], note: "Writing a draft…" };
    Object.assign(draft, { ...blank, target, pending: true });
  }
  draw(draft);
  const isWanted = () => turn === asked && deck.shown === draft;
  while (draft.pending && isWanted()) {
    const query = { row: draft.id, target: JSON.stringify(target ?? null) };
    const answer = await get("draft", query).catch(() => null); // the status says why
    if (answer?.draft && isWanted()) draw(Object.assign(draft, answer.draft));
    await sleep(POLL_MS);
  }
}

const deck = new Deck("draft", nextDraft, show);

function accept() {
  const draft = deck.take();
  if (!draft) return;
  if (draft.pending && !editsOf(draft).revised) {
    return notify("The draft was not on the screen yet, so nothing was accepted.");
  }
  const { text, labels } = draft;
  const body = { text, labels, revised: typed(), target: chosen() };
  byId("draft").focus({ preventScroll: true });
  deck.settle("pairs", body);
}

function skip() {
  const draft = deck.take();
  if (draft) deck.settle("skip", { row: draft.id });
}

/** @param {(draft: Draft) => string[]} target */
function retarget(target) {
  const draft = deck.take();
  if (!draft) return;
  keepEdits(draft, { ...editsOf(draft), target: target(draft) });
  redraft(draft, target(draft));
}

const edit = () => boxes.at(0)?.focus();
const keepLabel = () => retarget((draft) => draft.labels);

byId("accept").onclick = accept;
byId("edit").onclick = edit;
byId("skip").onclick = skip;
byId("keep").onclick = keepLabel;
menu.onchange = byId("targets").onchange = () => retarget(chosen);
byId("use-draft").onclick = () => {
  if (!deck.shown) return;
  keepEdits(deck.shown, { target: chosen() });
  redraft(deck.shown, chosen());
  byId("draft").focus();
};
byId("draft-fields").oninput = () => {
  if (!deck.shown) return;
  keepEdits(deck.shown, { revised: typed(), target: chosen() });
  draw(deck.shown);
};
onKeys("pairs", "draft", () => ({
  a: accept,
  "ctrl+enter": accept,
  e: edit,
  s: skip,
  k: keepLabel,
  l: () => (hasMany ? tickBoxesOf("targets")[0] : menu).focus(),
  u: undo,
}));

/** @param {import("./api.js").About} about */
export function drawDraft({ labels, fields, multi_label }) {
  const names = fields.length > 1 ? fields.map((name) => `Revised ${name}`) : ["Revision"];
  boxes = textBoxes("draft-fields", names);
  menu.hidden = hasMany = multi_label;
  fill(
    "target",
    ...labels.map((label) => make("option", { id: `target-${label}`, value: label }, label)),
  );
  const ticks = labels.map((label) => Object.assign(tickBox(label), { id: `tick-${label}` }));
  fill("targets", ...(hasMany ? ticks : []));
  deck.resume();
}
