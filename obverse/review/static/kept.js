// What belongs to this tab and outlasts a reload: half-typed text, and the actions to undo.

/** @param {string} name @returns {any} null if nothing is kept under it. */
export const recall = (name) => JSON.parse(sessionStorage.getItem(name) ?? "null");

/** @param {string} name @param {unknown} value */
export const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

/** Fills a box with what was last typed into it. @param {HTMLInputElement | HTMLTextAreaElement} box */
export function keepTyping(box) {
  box.value = recall(box.id) ?? box.value;
  box.addEventListener("input", () => keep(box.id, box.value));
}
