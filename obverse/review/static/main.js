// Shows the view that the address names, and the server's status. The page has none of its own.

import { actions, notify, send, traffic } from "./actions.js";
import { get, latest, Unreachable } from "./api.js";
import { drawData } from "./data.js";
import { byId, fill, make } from "./dom.js";
import { drawPairs } from "./pairs.js";
import { isolated } from "./parts.js";
import { drawProduction } from "./production.js";
import { drawResults } from "./results.js";
import { drawShortcuts } from "./shortcuts.js";

const BUSY_MS = 150;
const IDLE_MS = 1000;

/** @type {Record<string, import("./api.js").View>} */
const VIEWS = {
  production: drawProduction,
  shortcuts: drawShortcuts,
  pairs: drawPairs,
  results: drawResults,
  data: drawData,
};

/** @type {import("./api.js").About | undefined} */
let about;
let drawn = "";
let timer = 0;

function showView() {
  const asked = location.hash.slice(1);
  const offered = Object.keys(VIEWS).slice(about?.has_production ? 0 : 1);
  const name = offered.includes(asked) ? asked : offered[0];
  byId("production-link").hidden = !about?.has_production;
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.getAttribute("href")?.slice(1);
    link.ariaCurrent = view === name ? "page" : null;
    byId(`view-${view}`).hidden = view !== name;
  }
  return name;
}

/** Draws what stands above every view. @returns {Promise<import("./api.js").About>} */
async function drawOverview() {
  /** @type {{about: import("./api.js").About, scores: Record<string, string>[]}} */
  const overview = await get("overview");
  const cards = overview.scores.map(({ name, after, gain, tone }) =>
    make(
      "div",
      { class: "score" },
      make("b", {}, after),
      make("span", { class: tone }, gain),
      make("div", {}, isolated(name)),
    ),
  );
  fill("about", overview.about.summary);
  fill("scores", ...cards);
  return overview.about;
}

/** @param {string} activity @param {number | null} share */
function showActivity(activity, share = null) {
  fill("activity", `${activity}…`);
  byId("progress").hidden = false;
  if (share === null) byId("progress").removeAttribute("value");
  else byId("progress").setAttribute("value", String(share));
  document.body.classList.add("stale");
}

/** @param {Partial<import("./api.js").Status>} status */
function showStatus({ activity = "", share = null, error = "" }, isLost = false) {
  fill("error", error);
  byId("fault").hidden = !error;
  byId("retry").hidden = isLost;
  if (activity) return showActivity(activity, share);
  fill("activity", isLost ? "No connection" : error ? "Stopped" : "Up to date");
  byId("progress").hidden = true;
  document.body.classList.toggle("stale", Boolean(error));
}

const refresh = latest(async () => {
  clearTimeout(timer);
  let isBusy = false;
  try {
    about ??= await drawOverview();
    const [name, sent, wasOpen] = [showView(), traffic.sent, traffic.open];
    /** @type {import("./api.js").Status} */
    const status = await get("status", { view: name });
    isBusy = Boolean(status.activity);
    if (isBusy) showActivity(status.activity, status.share);
    const state = `${name} ${status.revision} ${status.error}`;
    if (state !== drawn) {
      about = await drawOverview();
      await VIEWS[name](about, status).catch((error) => {
        if (error instanceof Unreachable || !status.error) throw error;
      });
    }
    // What the server said before the user's last move is no longer known to be true.
    const isNews = sent === traffic.sent && !wasOpen && name === showView();
    drawn = isNews ? state : "";
    if (isNews) showStatus(status);
  } catch (error) {
    drawn = "";
    showStatus({ error: /** @type {Error} */ (error).message }, error instanceof Unreachable);
  }
  timer = setTimeout(refresh, isBusy ? BUSY_MS : IDLE_MS);
});

addEventListener("unhandledrejection", (event) => notify(event.reason.message, "refused"));
addEventListener("hashchange", () => {
  showView();
  showActivity("Loading");
  refresh();
});
document.addEventListener("visibilitychange", refresh); // a hidden tab's timers are slowed
actions.addEventListener("start", () => showActivity("Sending"));
actions.addEventListener("end", refresh);
byId("retry").onclick = () => send("retry", {});
refresh();
