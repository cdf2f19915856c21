// The pairs that have been accepted, beside the next draft.

import { actionButton } from "./actions.js";
import { get } from "./api.js";
import { fill, make } from "./dom.js";
import { drawDraft } from "./draft.js";
import { counted, empty, named, note, pair } from "./parts.js";

/**
 * @typedef {{id: string, text: string[], revised: string[], labels: string[], target: string[],
 *   marks: import("./parts.js").Marks}} Pair
 */

/** @param {Pair} one */
function pairRow({ id, text, revised, labels, target, marks }) {
  const remove = { class: "quiet", "aria-label": `Remove the pair of: ${text[0].slice(0, 60)}` };
  return make(
    "li",
    { id: `pair-${id}` },
    pair(marks, named(labels), named(target)),
    actionButton("Remove", "pairs/remove", { text, revised }, remove),
  );
}

/** @type {import("./api.js").View} */
export async function drawPairs(about) {
  drawDraft(about);
  /** @type {{count: number, pairs: Pair[]}} */
  const { count, pairs } = await get("pairs");
  fill("pair-count", count ? counted(count, "pair") : "Your pairs");
  fill(
    "pair-list",
    count
      ? make("ul", { class: "listed" }, ...pairs.map(pairRow))
      : empty("The pairs that you accept appear here."),
    pairs.length < count && note(`These are the last ${pairs.length}. All are in pairs.csv.`),
  );
}
