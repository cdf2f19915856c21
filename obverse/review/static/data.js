// What `obverse check` finds: problems, and labels that may be wrong.

import { get } from "./api.js";
import { fill, make } from "./dom.js";
import { bar, empty, isolated, pending, table } from "./parts.js";

/** @type {import("./api.js").View} */
export async function drawData(_, status) {
  /** @type {{counts: [string, number][], problems: string[], suspects: import("./parts.js").Grid | null}} */
  const { counts, problems, suspects } = await get("data");
  const listed = problems.map((problem) => make("li", {}, problem));
  fill("problems", listed.length ? make("ul", {}, ...listed) : empty("No problems found."));
  const most = Math.max(...counts.map(([, count]) => count));
  const rows = counts.flatMap(([label, count]) => [
    make("p", { class: "chance" }, isolated(label), make("span", {}, count.toLocaleString("en"))),
    bar(count / most),
  ]);
  fill("counts", ...rows);
  if (!suspects) fill("suspects", pending(status, "Checking the labels…"));
  else fill("suspects", suspects.rows.length ? table(suspects) : empty("No label looks wrong."));
}
