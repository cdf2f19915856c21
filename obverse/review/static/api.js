// Calls to the server, which all carry the token of the page's address.

import { byId } from "./dom.js";

const token = new URLSearchParams(location.search).get("token") ?? "";

/** @typedef {{labels: string[], fields: string[], rows: number, sampled: number, file: string, folder: string, out: string}} About */

/** Fires `change` after each action that the server has confirmed. */
export const actions = new EventTarget();

/** @param {string} path @param {Record<string, string>} query */
export const address = (path, query = {}) =>
  `api/${path}?${new URLSearchParams({ ...query, token })}`;

/** @param {string} url @param {RequestInit} [options] */
async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(
      "The server does not answer. All that was confirmed is saved. Run obverse review again to go on.",
    );
  });
  const body = await response.text();
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok) return JSON.parse(body);
  const detail = isJson ? JSON.parse(body).detail : body;
  throw new Error(typeof detail === "string" ? detail : "The server could not use that request.");
}

/** @param {string} path @param {Record<string, string>} [query] */
export const get = (path, query) => call(address(path, query));

/** @param {string} path @param {object} body */
export const post = (path, body) =>
  call(address(path), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Does something that is kept on disk. @param {string} path @param {object} body */
export async function act(path, body = {}) {
  await post(path, body);
  showError("");
  actions.dispatchEvent(new Event("change"));
}

/** @param {string} message An empty one hides the last. */
export function showError(message) {
  byId("error").textContent = message;
  byId("error").hidden = !message;
}

/**
 * A function that runs `work`, one call at a time. Calls made meanwhile become one more.
 * @param {() => Promise<unknown>} work
 */
export function latest(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
