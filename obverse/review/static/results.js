// The verdict, the figures with their intervals, the dial, and saving.

import { act, address, latest } from "./api.js";
import { byId, counted, empty, fill, isolated, make, percent, points, table, tone } from "./dom.js";

/** @typedef {{name: string, size: number, before: number[], after: number[], gain: number[]}} Figures */

const dark = matchMedia("(prefers-color-scheme: dark)");

/** The figures above every view. @param {{guided: boolean, trials: Figures[]} | null} results */
export function showScores(results) {
  const scores = (results?.trials ?? []).map(({ name, after, gain }) =>
    make(
      "div",
      { className: "score" },
      make("b", {}, `${percent(after[0])}%`),
      results?.guided && make("span", { className: tone(gain) }, points(gain[0])),
      make("div", {}, isolated(name)),
    ),
  );
  fill("scores", ...scores);
}

/** @param {string} title @param {string} column @param {Figures[]} rows @param {boolean} guided */
function figures(title, column, rows, guided) {
  /** @param {number[]} estimate @param {(share: number) => string} format */
  const withInterval = ([value, low, high], format, className = "") =>
    make(
      "span",
      { className },
      format(value),
      make("small", {}, ` [${format(low)}, ${format(high)}]`),
    );
  const cells = rows.map((one) => [
    isolated(one.name),
    one.size.toLocaleString("en"),
    ...(guided
      ? [
          percent(one.before[0]),
          withInterval(one.after, percent),
          withInterval(one.gain, points, tone(one.gain)),
        ]
      : [withInterval(one.after, percent)]),
  ]);
  const header = [column, "Count", ...(guided ? ["Before", "After", "Gain"] : ["Accuracy"])];
  return rows.length ? [make("h3", {}, title), table(header, cells)] : [];
}

/** @param {string} kind @param {{count: number, rows: any[]}} changed */
function changedRows(kind, { count, rows }) {
  const cells = rows.map((one) => [
    isolated(one.text),
    isolated(one.label),
    isolated(`${one.file}, row ${one.row}`),
  ]);
  const some = rows.length < count ? ` (the first ${rows.length})` : "";
  const summary = make(
    "summary",
    { id: `${kind}-summary` },
    `${counted(count, "row")} ${kind}${some}`,
  );
  return make(
    "details",
    { id: kind },
    summary,
    count > 0 && table(["Text", "Label", "Where"], cells, 3),
  );
}

/** @param {import("./api.js").About} about */
export function resultsView(about) {
  const [slider, automatic] = [byId("strength"), byId("automatic")];
  let charted = "";
  let moving = 0;

  /** @param {number | null} strength */
  function showStrength(strength) {
    fill("strength-value", strength === null ? "as ordinary rows" : strength.toFixed(2));
    byId("marker").style.setProperty("--at", String(strength ?? 0));
    byId("marker").hidden = strength === null;
    slider.value = String(strength ?? 0);
  }
  const send = latest(async () => {
    moving += 1;
    await act("strength", { strength: automatic.checked ? "auto" : Number(slider.value) }).finally(
      () => moving--,
    );
  });
  automatic.onchange = send;
  slider.oninput = () => {
    automatic.checked = false;
    showStrength(Number(slider.value));
    return send();
  };
  const drawChart = () => {
    byId("chart").src = address("chart.svg", { dark: String(dark.matches), fit: charted });
  };
  dark.onchange = drawChart;
  byId("save").onclick = () => act("save");
  byId("copy").onclick = async () => {
    await navigator.clipboard.writeText(byId("command").textContent ?? "");
    fill("saved", "The command is copied.");
  };

  return (/** @type {any} */ status, /** @type {any} */ { results, command }) => {
    fill("command", command);
    byId("save").disabled = status.saving || !results;
    const place = [isolated(about.out), ". This command gives the same model:"];
    fill(
      "saved",
      status.saving ? "Saving to " : status.saved ? "Saved to " : "It will be saved to ",
      ...place,
    );
    byId("dial").hidden = !results?.dial;
    if (!results)
      return fill("verdict", empty("The results appear here once the first model is trained."));
    const { guided, dial } = results;
    const lines = guided
      ? results.verdict
      : [
          "This is plain training. Ignore a phrase or accept a pair, to see what that gains and costs.",
        ];
    fill(
      "verdict",
      make(
        "div",
        { className: "answer" },
        ...lines.map((/** @type {string} */ line) => make("p", {}, line)),
      ),
    );
    fill(
      "tables",
      ...figures("On data that it was not trained on", "Scored on", results.trials, guided),
      make(
        "p",
        { className: "note" },
        "Accuracy in percent, with 95% intervals. A pair is right if both its sides are.",
      ),
      guided && changedRows("mended", results.mended),
      guided && changedRows("broken", results.broken),
      ...figures("By class", "Label", results.classes, guided),
      ...figures("By group", "Group", results.groups, guided),
      !results.groups.length &&
        make(
          "p",
          { className: "note" },
          "To score groups too, start the review with --group COLUMN.",
        ),
    );
    if (dial && !moving) {
      automatic.checked = dial.strength === "auto";
      showStrength(dial.used);
    }
    const fit = status.revision.split(" ")[0];
    if (dial && fit !== charted) {
      charted = fit;
      drawChart();
    }
  };
}
