// Shows the view that the address names, and draws it again when the server has news.

import { actions, get, latest, showError } from "./api.js";
import { dataView } from "./data.js";
import { byId, counted, fill, isolated } from "./dom.js";
import { pairsView } from "./pairs.js";
import { resultsView, showScores } from "./results.js";
import { shortcutsView } from "./shortcuts.js";

const BUSY_MS = 100;
const IDLE_MS = 1000;

addEventListener("unhandledrejection", (event) => showError(event.reason.message));

/** @type {import("./api.js").About} */
const about = await get("about").catch((error) => {
  showError(error.message);
  throw error;
});
const sampled = `The figures here come from a random ${about.sampled.toLocaleString("en")} of them. Saving trains on all. `;
fill(
  "about",
  isolated(about.file),
  ` has ${counted(about.rows, "row")} and ${counted(about.labels.length, "label")}. `,
  about.sampled < about.rows && sampled,
  "Your decisions are kept in ",
  isolated(about.folder),
  ".",
);

/** @type {Record<string, (status: any, results: any) => unknown>} */
const views = {
  shortcuts: shortcutsView(about),
  pairs: pairsView(about),
  results: resultsView(about),
  data: dataView(),
};
let shown = "";
let fault = "";
let timer = 0;

/** @param {string} message A fault that lasts, and goes when its cause does. */
function showFault(message) {
  if (message !== fault) showError(message);
  fault = message;
}

/** @param {any} status */
function showStatus(status) {
  const said = status.activity ? `${status.activity}…` : status.error ? "Stopped" : "Up to date";
  if (byId("activity").textContent !== said) fill("activity", said);
  byId("progress").hidden = !status.activity;
  if (status.share === null) byId("progress").removeAttribute("value");
  else byId("progress").value = status.share;
  byId("scores").classList.toggle("stale", !status.current);
  showFault(status.error);
}

const refresh = latest(async () => {
  clearTimeout(timer);
  const name = Object.hasOwn(views, location.hash.slice(1)) ? location.hash.slice(1) : "shortcuts";
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.getAttribute("href")?.slice(1);
    link.ariaCurrent = view === name ? "page" : null;
    byId(`view-${view}`).hidden = view !== name;
  }
  let wait = IDLE_MS;
  try {
    const status = await get("status");
    const state = `${name} ${status.revision} ${status.saving}`;
    if (state !== shown) {
      const results = await get("results");
      showScores(results.results);
      await views[name](status, results);
      shown = state;
    }
    showStatus(status);
    wait = status.activity ? BUSY_MS : IDLE_MS;
  } catch (error) {
    showFault(/** @type {Error} */ (error).message);
  }
  timer = setTimeout(refresh, wait);
});

addEventListener("hashchange", refresh);
actions.addEventListener("change", refresh);
refresh();
