// The form that says what each label means.

import { act } from "./actions.js";
import { byId, fill, make } from "./dom.js";
import { keep, recall } from "./kept.js";
import { isolated } from "./parts.js";

/** The descriptions that the user has typed and not yet sent. @returns {Record<string, string>} */
const unsent = () => recall("meanings") ?? {};
let wasNeeded = false;

byId("meanings").oninput = ({ target }) => {
  const { name, value } = /** @type {HTMLInputElement} */ (target);
  keep("meanings", { ...unsent(), [name]: value });
};
byId("descriptions").onsubmit = async (event) => {
  event.preventDefault();
  const descriptions = unsent();
  if (!(await act("describe", { descriptions }))) return;
  const later = Object.entries(unsent()).filter(([label, text]) => text !== descriptions[label]);
  keep("meanings", Object.fromEntries(later));
};

/**
 * @param {string[]} labels
 * @param {Record<string, string>} descriptions
 * @param {boolean} isNeeded Whether some phrases cannot be judged without one.
 */
export function drawMeanings(labels, descriptions, isNeeded) {
  const fields = labels.map((label) =>
    make(
      "label",
      { id: `meaning-${label}`, class: "field" },
      isolated(label),
      make("input", { name: label, dir: "auto", autocomplete: "off" }),
    ),
  );
  fill("meanings", ...fields);
  const texts = new Map(Object.entries({ ...descriptions, ...unsent() }));
  for (const box of byId("meanings").querySelectorAll("input")) {
    const text = texts.get(box.name) ?? "";
    if (box.value !== text) box.value = text;
  }
  if (isNeeded && !wasNeeded) byId("describe").toggleAttribute("open", true);
  wasNeeded = isNeeded;
}
