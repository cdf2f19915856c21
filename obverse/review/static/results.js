// The verdict of `obverse compare` with its evidence, and the ways to keep the model.

import { notify, send, traffic } from "./actions.js";
import { get } from "./api.js";
import { drawDial } from "./dial.js";
import { byId, fill, make } from "./dom.js";
import { pending, table } from "./parts.js";

/** @typedef {import("./parts.js").Grid} Grid */
/** @typedef {{tone: string, lines: string[], grids: Grid[], changed: Record<string, Grid>}} Verdict */

/** @param {string} id @param {Grid} grid */
const folded = (id, grid) =>
  make("details", { id }, make("summary", {}, grid.title), table({ ...grid, title: "" }));

/** A line breaks between the words of a command, and not after a flag's dashes. */
const words = (command = "") =>
  command.split(/( )/).map((one) => (one === " " ? one : make("span", {}, one)));

byId("save").onclick = () => byId("save").ariaDisabled !== "true" && send("save", {});
for (const button of document.querySelectorAll("button[data-copy]")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(byId(button.getAttribute("data-copy") ?? "").textContent);
    notify("The command is copied.");
  });
}

/** @type {import("./api.js").View} */
export async function drawResults(_, status) {
  const sent = traffic.open ? -1 : traffic.sent;
  /**
   * @type {{verdict: Verdict | null, held_out: Grid | null, parts: Grid | null, saving: boolean,
   *   dial: import("./dial.js").Dial | null, curves: import("./dial.js").Curves, saved: string,
   *   command: string, own_model: {note: string, command: string} | null}}
   */
  const results = await get("results");
  const { verdict, held_out, parts, own_model } = results;
  const lines = verdict?.lines.map((line) => make("p", {}, line)) ?? [];
  fill(
    "verdict",
    verdict
      ? make("div", { class: `answer ${verdict.tone}` }, ...lines)
      : pending(status, "Comparing the two models…"),
  );
  fill(
    "tables",
    ...(verdict?.grids ?? []).map((grid, at, all) =>
      at === all.length - 1 && verdict?.tone === "good" ? folded("tests", grid) : table(grid),
    ),
    ...Object.entries(verdict?.changed ?? {}).map(([id, grid]) => folded(id, grid)),
    held_out && make("div", { id: "held-out" }, table(held_out)),
    parts && folded("parts", parts),
  );
  drawDial(results.dial, results.curves, sent);
  // A disabled button would drop the focus.
  byId("save").ariaDisabled = String(results.saving);
  fill("saved", results.saved);
  fill("command", ...words(results.command));
  byId("own-model").hidden = !own_model;
  fill("cure-note", own_model?.note);
  fill("cure-command", ...words(own_model?.command));
}
