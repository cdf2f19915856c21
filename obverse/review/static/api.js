// Calls to the server, which all carry the token of the page's address.

const token = new URLSearchParams(location.search).get("token") ?? "";

/**
 * @typedef {object} About
 * @property {string[]} labels
 * @property {boolean} multi_label Whether a row may have many labels.
 * @property {string[]} fields The names of the one or two text columns.
 * @property {boolean} has_production
 * @property {string} summary
 */

/**
 * @typedef {object} Status
 * @property {string} revision Changes whenever anything on the page may have.
 * @property {string} activity What the server is still doing for this view, if anything.
 * @property {number | null} share How much of that is done, if it can tell.
 * @property {string} error What keeps it from going on, if anything.
 */

/** @typedef {(about: About, status: Status) => Promise<void>} View Draws itself anew. */

/** The server gave no answer, as opposed to a refusal. */
export class Unreachable extends Error {}

/** @param {string} path @param {Record<string, string>} query @param {RequestInit} options */
async function call(path, query, options) {
  const lost = () => {
    throw new Unreachable(
      "The server does not answer. All that it confirmed is saved. Run obverse review again to go on.",
    );
  };
  const address = `api/${path}?${new URLSearchParams({ ...query, token })}`;
  const response = await fetch(address, options).catch(lost);
  const body = await response.text().catch(lost);
  if (response.ok) return JSON.parse(body);
  const isJson = response.headers.get("Content-Type") === "application/json";
  const detail = isJson ? JSON.parse(body).detail : body;
  throw new Error(typeof detail === "string" ? detail : "The server could not use that request.");
}

/** No reading waits for the server's work, so one that takes this long will never end. */
const PATIENCE_MS = 10_000;

/** @param {string} path @param {Record<string, string>} [query] */
export const get = (path, query = {}) =>
  call(path, query, { signal: AbortSignal.timeout(PATIENCE_MS) });

/** @param {string} path @param {object} body @param {Record<string, string>} [query] */
export const post = (path, body, query = {}) =>
  call(path, query, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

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
