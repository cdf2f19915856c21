// Tells commands from typing, and a click from the second half of a double click.

import { notify } from "./actions.js";
import { byId } from "./dom.js";

/** Letters that follow a stray one this closely are a word that missed its box. */
const WORD_MS = 600;
/**
 * Each view's keys that only move to a box, which is where such a word belongs.
 * @type {Record<string, string>}
 */
const HARMLESS = { pairs: "el", production: "l" };

let strayAt = -Infinity;

/**
 * Gives a view its keys. Each command runs at once, on what is then on the screen.
 * @param {string} view
 * @param {string} card Where Escape puts the focus.
 * @param {() => Partial<Record<string, () => unknown>>} commands By a lower-case key, or `ctrl+enter`.
 */
export function onKeys(view, card, commands) {
  addEventListener("keydown", (event) => {
    const { target, timeStamp } = event;
    if (byId(`view-${view}`).hidden || event.isComposing || event.defaultPrevented) return;
    if (event.key === "Escape") return byId(card).focus();
    const held = event.ctrlKey || event.metaKey || event.altKey;
    const key = `${held ? "ctrl+" : ""}${event.key.toLowerCase()}`;
    const takers = `textarea, select, input:not([type=checkbox])${key === "enter" ? ", a, button, summary" : ""}`;
    if (!held && target instanceof Element && target.matches(takers)) return;
    const command = commands()[key];
    const isWord =
      key.length === 1 && timeStamp - strayAt < WORD_MS && !HARMLESS[view]?.includes(key);
    if (isWord || (!command && /^\S$/.test(key))) {
      strayAt = timeStamp;
      if (command) notify("That looked like typing, so it ran no command.");
    } else if (command) {
      event.preventDefault();
      if (!event.repeat) command();
    }
  });
}

// By the second click, the button may stand for the next draft or the next pair of a list.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  { capture: true },
);
