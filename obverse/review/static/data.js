// What `obverse check` finds: problems, and labels that may be wrong.

import { get } from "./api.js";
import { empty, fill, isolated, make, percent, table } from "./dom.js";

export function dataView() {
  return async () => {
    /** @type {{counts: [string, number][], problems: string[], suspects: any[] | null}} */
    const { counts, problems, suspects } = await get("data");
    const listed = problems.map((problem) => make("li", {}, problem));
    fill("problems", listed.length ? make("ul", {}, ...listed) : empty("No problems found."));
    fill(
      "counts",
      table(
        ["Label", "Rows"],
        counts.map(([label, count]) => [isolated(label), count.toLocaleString("en")]),
      ),
    );
    const rows = (suspects ?? []).map((one) => [
      isolated(one.text),
      isolated(one.label),
      isolated(one.likely_label),
      `${percent(one.probability)}%`,
      String(one.row),
    ]);
    if (!rows.length)
      return fill("suspects", empty(suspects ? "No label looks wrong." : "Checking the labels…"));
    const note =
      "A model that never saw these rows gives them another label. Correct them in your own file, which this page never changes.";
    fill(
      "suspects",
      make("p", { className: "note" }, note),
      table(["Text", "Label", "Likelier label", "Sure", "Row"], rows, 3),
    );
  };
}
