// The suspect phrases, and a box to compare the model before and after on any text.

import { act, get, latest, post } from "./api.js";
import { bar, byId, empty, fill, isolated, make, pair, percent, textBoxes } from "./dom.js";

/** @type {Record<string, string>} */
const VERDICTS = {
  shortcut: "likely shortcut",
  unknown: "not judged",
  weak: "weak",
  related: "may be a cause",
};

/** @param {any} one @param {number} at @param {number} strongest */
function phraseRow(one, at, strongest) {
  /** @param {string} mark @param {string} name */
  const toggle = (mark, name) =>
    make(
      "button",
      {
        id: `${mark}-${at}`,
        ariaPressed: String(one.mark === mark),
        ariaLabel: `${name}: ${one.phrase}`,
        onclick: () => act("mark", { phrase: one.phrase, mark: one.mark === mark ? "none" : mark }),
      },
      name,
    );
  const [before, now] = [one.before, one.now].map((pull) => pull.toFixed(1));
  const examples = one.examples.map((/** @type {any} */ case_) =>
    pair(case_.marks, case_.from, case_.to),
  );
  return make(
    "div",
    { className: "phrase" },
    make(
      "div",
      {},
      make("strong", {}, isolated(one.phrase)),
      make("span", { className: `badge ${one.verdict}` }, VERDICTS[one.verdict]),
      make(
        "p",
        { className: "note" },
        `In ${Math.round(100 * one.share)}% of the rows of `,
        isolated(one.label),
      ),
    ),
    make(
      "div",
      { className: "note" },
      `Pull ${before}${before === now ? "" : ` → ${now}`}`,
      bar(one.now / strongest),
    ),
    make(
      "div",
      { className: "row" },
      toggle("ignore", "Ignore"),
      toggle("matters", "This matters"),
    ),
    examples.length > 0 &&
      make(
        "details",
        { id: `examples-${at}` },
        make("summary", { id: `summary-${at}` }, "Predictions that it changed"),
        ...examples,
      ),
  );
}

/** @param {string} phrase */
function ownRow(phrase) {
  const remove = {
    type: /** @type {const} */ ("button"),
    className: "quiet",
    ariaLabel: `Stop ignoring ${phrase}`,
  };
  const button = make(
    "button",
    { ...remove, onclick: () => act("mark", { phrase, mark: "none" }) },
    "Remove",
  );
  return make("div", { className: "row spread own" }, isolated(phrase), button);
}

/** @param {string} title @param {[string, number][]} likeliest */
function prediction(title, likeliest) {
  const rows = likeliest.flatMap(([label, share]) => [
    make("p", {}, isolated(label), ` ${percent(share)}%`),
    bar(share),
  ]);
  if (!rows.length) rows.push(make("p", {}, "No prediction: all of this text is ignored."));
  return make("div", {}, make("b", {}, title), ...rows);
}

/** @param {import("./api.js").About} about */
export function shortcutsView(about) {
  const boxes = textBoxes(
    "try-fields",
    about.fields.length > 1 ? about.fields : ["Type a text, to compare the model before and after"],
  );
  const compare = latest(async () => {
    const text = boxes.map((box) => box.value);
    const models = text.join("").trim() ? await post("try", { text }) : [];
    fill(
      "tried",
      ...models.map((/** @type {any} */ one, /** @type {number} */ at) =>
        prediction(at ? "After" : "Before", one),
      ),
    );
  });
  for (const box of boxes) box.oninput = compare;
  byId("add-phrase").onsubmit = async (event) => {
    event.preventDefault();
    await act("mark", { phrase: byId("phrase").value, mark: "ignore" });
    byId("phrase").value = "";
  };

  return async () => {
    /** @type {{ready: boolean, phrases: any[], own: string[]}} */
    const { ready, phrases, own } = await get("shortcuts");
    const strongest = Math.max(1, ...phrases.map((one) => one.before));
    const unjudged = phrases.some((one) => one.verdict === "unknown");
    fill(
      "phrases",
      !ready && empty("Looking for shortcuts. They appear here once the first model is trained."),
      ready &&
        !phrases.length &&
        empty(
          "No phrase goes with a label beyond chance. For a shortcut such as a topic, write pairs.",
        ),
      unjudged &&
        make(
          "p",
          { className: "note" },
          "Some labels' names do not say what they mean. Start the review with --describe to have their phrases judged.",
        ),
      ...phrases.map((one, at) => phraseRow(one, at, strongest)),
    );
    fill("own-phrases", ...own.map(ownRow));
    await compare();
  };
}
