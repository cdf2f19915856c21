// What the audit found, each with the button that cures it.

import { act, actionButton } from "./actions.js";
import { get } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { keep, keepTyping } from "./kept.js";
import { drawMeanings } from "./meanings.js";
import { bar, empty, isolated, note, pair, pending } from "./parts.js";
import { drawTrying } from "./trying.js";

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} name
 * @property {string} about
 * @property {string} badge
 * @property {string} tone
 * @property {string} figure
 * @property {[number, number] | null} bar Its size now and before, from 0 to 1.
 * @property {[string, string] | null} remedy The choice of training that cures it, and its value.
 * @property {string} verb What the button for that says.
 * @property {"cure" | "matters" | "none"} mark
 * @property {boolean} may_matter Whether it can be called a real cause.
 * @property {{marks: import("./parts.js").Marks, before: string, after: string}[]} changes
 * @property {string[]} mistakes
 */

/** @typedef {{title: string, note: string, findings: Finding[], more: Finding[]}} Section */

/** @param {Finding} one */
function findingRow(one) {
  /** @param {string} mark @param {string} name */
  const toggle = (mark, name) =>
    actionButton(
      name,
      "mark",
      { remedies: [one.remedy], mark: one.mark === mark ? "none" : mark },
      { "aria-pressed": String(one.mark === mark), "aria-label": `${name}: ${one.name}` },
    );
  const examples = [
    ...one.changes.map(({ marks, before, after }) => pair(marks, before, after)),
    ...one.mistakes.map((text) => make("p", { dir: "auto", class: "mistake" }, text)),
  ];
  const summary = one.changes.length ? "Predictions that it changed" : "Some of the mistakes";
  return make(
    "div",
    { id: `finding-${one.id}`, class: "finding" },
    make(
      "div",
      {},
      make("strong", {}, isolated(one.name)),
      one.badge && make("span", { class: `badge ${one.tone}` }, one.badge),
      note(one.about),
    ),
    make("div", { class: "note live" }, one.figure, one.bar && bar(...one.bar)),
    make(
      "div",
      { class: "row" },
      one.remedy ? toggle("cure", one.verb) : make("a", { href: "#pairs" }, "Write pairs"),
      one.may_matter && toggle("matters", "This matters"),
    ),
    examples.length > 0 && make("details", {}, make("summary", {}, summary), ...examples),
  );
}

/** @param {Section} section */
function sectionOf({ title, note: about, findings, more }) {
  const rest = make("summary", {}, `Show ${more.length} more`);
  return make(
    "div",
    { id: `section-${title}` },
    make("h3", {}, title),
    about && note(about),
    ...findings.map(findingRow),
    more.length > 0 && make("details", { id: `more-${title}` }, rest, ...more.map(findingRow)),
  );
}

const phrase = byId("phrase");
keepTyping(phrase);
byId("add-phrase").onsubmit = async (event) => {
  event.preventDefault();
  const [choice, value] = [byId("is-pattern").checked ? "ignore_pattern" : "ignore", phrase.value];
  phrase.value = ""; // now, since the next phrase may be typed before the answer comes
  if (!(await act("mark", { remedies: [[choice, value]], mark: "cure" }))) phrase.value ||= value;
  keep(phrase.id, phrase.value);
};

/** @type {import("./api.js").View} */
export async function drawShortcuts(about, status) {
  drawTrying(about);
  /**
   * @type {{ready: boolean, sections: Section[], uncured: [string, string][],
   *   descriptions: Record<string, string>, unjudged: boolean}}
   */
  const { ready, sections, uncured, descriptions, unjudged } = await get("shortcuts");
  const all = { remedies: uncured, mark: "cure" };
  const name = `Cure the ${uncured.length} likely shortcuts`;
  const nothing = "Nothing goes with a label beyond chance. For a topic, write pairs.";
  fill(
    "findings",
    !ready && pending(status, "Looking for shortcuts…"),
    ready && !sections.length && empty(nothing),
    unjudged &&
      note(
        "Some labels' names do not say what they mean. Describe them, to have their phrases judged.",
      ),
    ...sections.map(sectionOf),
  );
  fill("cure-all", uncured.length > 1 && actionButton(name, "mark", all, { class: "primary" }));
  drawMeanings(about.labels, descriptions, unjudged);
}
