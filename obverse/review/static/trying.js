// A box to compare the model before and after on any text, with the words that count marked.

import { latest, post } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { keepTyping } from "./kept.js";
import { bar, isolated, note, textBoxes } from "./parts.js";

/**
 * @typedef {object} Answer
 * @property {string} title
 * @property {string} decision
 * @property {[string, "" | "counts" | "ignored"][][]} fields Runs of each field's text.
 * @property {[string, number, string][]} likeliest Labels, with a probability and its percentage.
 */

/** @type {HTMLInputElement[]} */
let boxes = [];

/** @param {Answer} answer */
function answerColumn({ title, decision, fields, likeliest }) {
  const texts = fields.map((runs) => {
    const words = runs.map(([text, kind]) =>
      kind ? make(kind === "counts" ? "mark" : "s", {}, text) : text,
    );
    return make("p", { dir: "auto", class: "explained" }, ...words);
  });
  const chances = likeliest.flatMap(([label, share, percent]) => [
    make("p", { class: "chance" }, isolated(label), make("span", {}, percent)),
    bar(share),
  ]);
  const head = make("p", {}, `${title}: `, make("b", {}, isolated(decision)));
  return make("div", { class: "tried" }, head, ...texts, ...chances);
}

const compare = latest(async () => {
  const text = boxes.map((box) => box.value);
  /** @type {Answer[]} */
  const answers = text.join("").trim() ? await post("try", { text }) : [];
  fill(
    "tried",
    ...answers.map(answerColumn),
    answers.length > 0 &&
      note(
        make("mark", {}, "Marked"),
        " words count most for the answer. ",
        make("s", {}, "Struck"),
        " ones are ignored.",
      ),
  );
});
byId("try-fields").oninput = compare;

/** @param {import("./api.js").About} about */
export function drawTrying({ fields }) {
  const isNew = !boxes.length;
  const one = ["Type a text, to compare the model before and after"];
  boxes = textBoxes("try-fields", fields.length > 1 ? fields : one);
  if (isNew) boxes.forEach(keepTyping);
  compare();
}
