// Sends what the user does to the server, in order, says what came of it, and undoes it.
// An action names the row, pair or phrase that it is for, as it was on the screen.

import { post } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { keep, recall } from "./kept.js";

/** Fires `start` and `end` for each action, and `undo` once an undo has been sent. */
export const actions = new EventTarget();

/** How many actions have been sent, and how many of those are not yet answered. */
export const traffic = { sent: 0, open: 0 };

/** A server that was started again has another token, and knows none of the old ids. */
const HISTORY = `history ${location.search}`;
/** The ids of this tab's actions, under which the server keeps how to undo them. @type {string[]} */
let history = recall(HISTORY) ?? [];
let queue = Promise.resolve(true);

/** Resolves once every action so far has been answered. */
export const answered = () => queue;

/** @param {string} message An empty one hides the last. @param {"done" | "said" | "refused"} kind */
export function notify(message, kind = "said") {
  fill("notice", message);
  byId("toast").className = message ? kind : "idle";
}

/** @param {string[]} ids */
function setHistory(ids) {
  history = ids;
  keep(HISTORY, ids);
  for (const button of document.querySelectorAll(".undo")) {
    button.ariaDisabled = String(!ids.length);
  }
}

/**
 * Resolves to whether the server did it.
 * @param {string} path
 * @param {object} body
 * @param {string} [id] Is forgotten unless there is something to undo.
 */
export function send(path, body, id = "") {
  const view = location.hash;
  traffic.sent += 1;
  traffic.open += 1;
  actions.dispatchEvent(new Event("start"));
  queue = queue.then(async () => {
    const done = await post(path, body, { action: id }).catch((error) => {
      notify(error.message, "refused");
    });
    if (done?.said && view === location.hash) notify(done.said, done.undoable ? "done" : "said");
    if (!done?.undoable) setHistory(history.filter((one) => one !== id));
    traffic.open -= 1;
    actions.dispatchEvent(new Event("end"));
    return Boolean(done);
  });
  return queue;
}

/** Sends an action that Undo can reverse. @param {string} path @param {object} body */
export function act(path, body) {
  const id = crypto.randomUUID();
  setHistory([...history, id]);
  return send(path, body, id);
}

/** Reverses this tab's last action, even one that is still on its way. */
export function undo() {
  const id = history.at(-1);
  if (!id) return notify("This tab has nothing to undo.");
  setHistory(history.slice(0, -1));
  send("undo", { id });
  actions.dispatchEvent(new Event("undo"));
}

/**
 * A button that carries its own action, so that a click can only mean what the button shows.
 * @param {string} name
 * @param {string} path
 * @param {object} body
 * @param {import("./dom.js").Attributes} attributes
 */
export const actionButton = (name, path, body, attributes = {}) =>
  make("button", { type: "button", "data-act": JSON.stringify([path, body]), ...attributes }, name);

addEventListener("click", async ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (button?.matches(".undo")) undo();
  if (!button?.dataset.act) return;
  const [path, body] = JSON.parse(button.dataset.act);
  button.ariaBusy = "true";
  await act(path, body);
  button.ariaBusy = null;
});
addEventListener("hashchange", () => notify(""));
byId("dismiss").onclick = () => notify("");
setHistory(history);
