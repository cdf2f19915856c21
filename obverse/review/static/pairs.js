// One row at a time with its draft, to accept, edit or skip. Every action has a key.

import { act, get, latest, post, showError } from "./api.js";
import { byId, counted, empty, fill, make, pair, textBoxes } from "./dom.js";

/** @type {Record<string, string>} */
const DRAFTERS = {
  masked: "Drafted by editing words.",
  nearest: "The draft is a close real row of the new label.",
  llm: "Drafted by the language model.",
};

/** @param {import("./api.js").About} about */
export function pairsView({ labels, fields }) {
  const boxes = textBoxes(
    "draft-fields",
    fields.length > 1 ? fields.map((name) => `Revised ${name}`) : ["Revision"],
  );
  const target = byId("target");
  fill(
    "target",
    ...labels.map((label, at) => make("option", { value: String(at) }, String(label))),
  );
  /** @type {any} */
  let draft = null;
  let edited = false;
  let queue = Promise.resolve();

  /** Keys that are pressed quickly take effect in order. @param {() => Promise<unknown>} step */
  const inTurn = (step) => () => {
    queue = queue.then(step).then(
      () => {},
      (error) => showError(error.message),
    );
    return queue;
  };
  const revision = () => ({ text: draft.text, revised: boxes.map((box) => box.value) });
  const showMarks = latest(async () => {
    if (!draft) return;
    const names = [labels[draft.label], labels[Number(target.value)]];
    fill("draft-marks", pair(await post("marks", revision()), names[0], names[1]));
  });

  /** @param {Record<string, string>} [query] */
  async function load(query) {
    if (!draft) fill("no-draft", "Writing a draft…");
    const answer = await get("draft", query);
    draft = answer.draft;
    edited = false;
    byId("draft").hidden = !draft;
    byId("no-draft").hidden = Boolean(draft);
    fill(
      "no-draft",
      answer.ready
        ? "Every row has been revised or skipped."
        : "Drafts appear here once the search for shortcuts is done.",
    );
    if (!draft) return;
    for (const [at, box] of boxes.entries()) box.value = draft.revised[at] ?? "";
    target.value = String(draft.target);
    const isSame = draft.target === draft.label;
    const source =
      DRAFTERS[draft.drafter] ??
      (isSame
        ? "Change only what should not matter."
        : "There is no draft, so edit the text yourself.");
    fill("draft-note", [`Row ${draft.row}.`, source, ...draft.notes].join(" "));
    await showMarks();
  }

  /** @param {string} path @param {() => object} body */
  const settle = (path, body) =>
    inTurn(async () => {
      if (!draft) return;
      await act(path, body());
      byId("draft").focus();
      await load();
    });
  /** A revision that the user has typed is never replaced by another draft. */
  const retarget = async () => (edited ? showMarks() : load({ target: target.value }));

  byId("accept").onclick = settle("pairs", () => ({
    ...revision(),
    label: draft.label,
    target: Number(target.value),
  }));
  byId("skip").onclick = settle("skip", () => ({ row: draft.id, skipped: true }));
  byId("edit").onclick = inTurn(async () => boxes[0].focus());
  target.onchange = inTurn(retarget);
  byId("keep").onclick = inTurn(async () => {
    if (!draft) return;
    target.value = String(draft.label);
    await retarget();
  });
  byId("undo").onclick = inTurn(async () => {
    const { pairs, last_skipped } = await get("pairs");
    if (last_skipped) await act("skip", { row: last_skipped, skipped: false });
    else if (pairs.length) await act("pairs/remove", pairs[0]);
    if (!edited) await load();
  });
  for (const box of boxes) {
    box.oninput = () => {
      edited = true;
      return showMarks();
    };
  }

  addEventListener("keydown", (event) => {
    if (byId("view-pairs").hidden || event.isComposing || event.repeat) return;
    const isTyping = event.target instanceof HTMLTextAreaElement || event.target === target;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    const button = { a: "accept", e: "edit", s: "skip", k: "keep", u: "undo" }[
      event.key.toLowerCase()
    ];
    if (event.key === "Escape") byId("draft").focus();
    else if (event.key === "Enter" && hasModifier) byId("accept").click();
    else if (isTyping || hasModifier) return;
    else if (event.key.toLowerCase() === "l") target.focus();
    else if (button) byId(button).click();
    else return;
    event.preventDefault();
  });

  /** @param {any} one */
  const listed = (one) => {
    const remove = {
      className: "quiet",
      ariaLabel: "Remove this pair",
      onclick: () => act("pairs/remove", one),
    };
    return make(
      "li",
      {},
      pair(one.marks, labels[one.label], labels[one.target]),
      make("button", remove, "Remove"),
    );
  };
  const loadIfNone = inTurn(async () => draft || load());

  return async () => {
    const { count, pairs } = await get("pairs");
    fill("pair-count", count ? counted(count, "pair") : "Your pairs");
    fill(
      "pair-list",
      count
        ? make("ul", {}, ...pairs.map(listed))
        : empty("The pairs that you accept appear here."),
    );
    loadIfNone();
  };
}
