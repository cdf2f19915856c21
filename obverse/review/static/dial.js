// The strength of the pairs, under a chart of what each setting gains and costs.

import { send, traffic } from "./actions.js";
import { latest } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { across, isolated } from "./parts.js";

/** @typedef {{strength: number | "auto", used: number | null, reason: string}} Dial */
/** @typedef {Record<string, number[]>} Curves Percentages at even steps of the dial, by their name. */

const STEP = 0.05;
const [slider, automatic] = [byId("strength"), byId("automatic")];
/** @type {Curves} */
let curves = {};
/** Null where the pairs are used as ordinary rows, which is no place on the dial. @type {number | null} */
let setting = null;

/** @param {Curves} lines @param {number | null} marked */
function chart(lines, marked) {
  const all = Object.values(lines).flat();
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const step = [1, 2, 5, 10].find((size) => most - least <= 4 * size) ?? 20;
  const top = Math.max(step, step * Math.ceil(most / step));
  const bottom = Math.min(top - step, step * Math.floor(least / step));
  /** @param {number} percent */
  const y = (percent) => across((top - percent) / (top - bottom));
  const ticks = Array.from({ length: (top - bottom) / step + 1 }, (_, at) => bottom + at * step);
  const axes = [
    ...ticks.flatMap((tick) => [
      make("line", { x2: "100%", y1: y(tick), y2: y(tick) }),
      make("text", { x: -8, y: y(tick), dy: 4, "text-anchor": "end" }, `${tick}%`),
    ]),
    ...[0, 0.5, 1].map((at) =>
      make("text", { x: across(at), y: "100%", dy: 18, "text-anchor": "middle" }, String(at)),
    ),
  ];
  const series = Object.values(lines).map((points, number) => {
    /** @param {number} at */
    const x = (at) => across(at / (points.length - 1));
    const parts = points.flatMap((percent, at) => [
      at > 0 && make("line", { x1: x(at - 1), y1: y(points[at - 1]), x2: x(at), y2: y(percent) }),
      make("circle", { cx: x(at), cy: y(percent), r: 3 }),
    ]);
    return make("g", { class: `series series-${number % 5}` }, ...parts);
  });
  const marker =
    marked !== null &&
    make("line", { class: "marker", x1: across(marked), x2: across(marked), y2: "100%" });
  const legend = Object.keys(lines).map((name, number) =>
    make("li", { class: `series-${number % 5}` }, isolated(name)),
  );
  const image = { role: "img", "aria-label": "Each held-out score, against the strength" };
  return [make("ul", {}, ...legend), make("svg", image, ...axes, ...series, marker)];
}

/** @param {number | null} strength */
function showSetting(strength) {
  setting = strength;
  const said = strength === null ? "ordinary rows" : strength.toFixed(2);
  fill("strength-value", said);
  slider.ariaValueText = said;
  // With no setting, the hidden thumb rests between two steps, so that any choice is a change.
  slider.classList.toggle("unset", strength === null);
  slider.step = strength === null ? "any" : String(STEP);
  slider.value = String(strength ?? 0.5 + STEP / 10);
  fill("chart", ...(Object.keys(curves).length ? chart(curves, strength) : []));
}

const sendSetting = latest(() =>
  send("strength", { strength: automatic.checked ? "auto" : setting }),
);

slider.oninput = () => {
  automatic.checked = false;
  showSetting(Number((Math.round(Number(slider.value) / STEP) * STEP).toFixed(2)));
  sendSetting();
};
automatic.onchange = () => {
  if (!automatic.checked) showSetting(setting ?? 0);
  sendSetting();
};

/**
 * @param {Dial | null} dial
 * @param {Curves} lines
 * @param {number} sent The actions that had been sent when the server was asked for these.
 */
export function drawDial(dial, lines, sent) {
  byId("dial").hidden = !dial;
  curves = lines;
  if (!dial || traffic.open || sent !== traffic.sent) return; // the user has moved on
  automatic.checked = dial.strength === "auto";
  fill("strength-reason", dial.reason);
  showSetting(dial.used);
}
