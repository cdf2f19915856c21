// How production differs, how well the model does there, and the labels given so far.

import { actionButton } from "./actions.js";
import { get } from "./api.js";
import { fill, make } from "./dom.js";
import { drawLabelling } from "./labelling.js";
import { across, counted, isolated, named, note, pending, table } from "./parts.js";

/** @typedef {{name: string, value: string, interval: string, shares: number[]}} Estimate */
/** @typedef {{id: string, text: string[], labels: string[], guess: string[] | null}} Labelled */

/** @param {Estimate} estimate */
function estimateRow({ name, value, interval, shares }) {
  const [at, low, high] = shares.map(across);
  return make(
    "div",
    { class: "estimate" },
    make("span", {}, isolated(name)),
    make("b", {}, value),
    make(
      "svg",
      { class: "interval", "aria-hidden": "true" },
      make("line", { class: "scale", x2: "100%", y1: "50%", y2: "50%" }),
      make("line", { x1: low, x2: high, y1: "50%", y2: "50%" }),
      make("circle", { cx: at, cy: "50%", r: 5 }),
    ),
    note(interval),
  );
}

/** @param {Labelled} row */
function labelledRow({ id, text, labels, guess }) {
  const agrees = guess && named(guess) === named(labels);
  const said = agrees ? "The model agreed" : guess && `The model said ${named(guess)}`;
  const remove = { class: "quiet", "aria-label": `Remove the label of: ${text[0].slice(0, 60)}` };
  return make(
    "li",
    { id: `labelled-${id}` },
    make(
      "div",
      {},
      make("p", { dir: "auto", class: "clamped" }, text.join(" · ")),
      make("span", { class: "badge" }, isolated(named(labels))),
      said && make("span", { class: `note ${agrees ? "good" : "bad"}` }, said),
    ),
    actionButton("Remove", "production/label", { text, labels: null }, remove),
  );
}

/** @type {import("./api.js").View} */
export async function drawProduction(about, status) {
  drawLabelling(about);
  /**
   * @type {{measure: string, estimates: Estimate[], advice: string[], count: number,
   *   labelled: Labelled[], difference: {summary: string, grids: import("./parts.js").Grid[]} | null}}
   */
  const { measure, estimates, advice, count, labelled, difference } = await get("production");
  fill(
    "estimate",
    make("h3", {}, `${measure} in production`),
    ...estimates.map(estimateRow),
    ...advice.map((line) => note(line)),
  );
  fill(
    "labelled",
    count > 0 && make("h3", {}, `Your ${counted(count, "label")}`),
    make("ul", { class: "listed" }, ...labelled.map(labelledRow)),
    labelled.length < count &&
      note(`These are the last ${labelled.length}. All are in production.csv.`),
  );
  fill(
    "difference",
    make("h3", {}, "How production differs"),
    difference ? make("p", {}, difference.summary) : pending(status, "Comparing the files…"),
    ...(difference?.grids.map(table) ?? []),
  );
}
