// Score breakdown: the stacked bar, its legend, and the table of contributions.

import { h, setProperties, setStyles } from "../core/dom.js";
import { formatDecimal, formatPercent } from "../core/format.js";

/** Create the swatch of a score part. Parts differ by pattern as well as by colour. */
export const createSwatch = (part) => h("i.swatch", { "data-part": part });

export const renderLegend = (parts) =>
  h(
    "ul.legend",
    { "aria-label": "What scores are made of" },
    parts.map(({ key, label, description }) =>
      h("li", { title: description }, createSwatch(key), label),
    ),
  );

/**
 * Create a stacked bar. `setValue(contributions, widthRatio)` takes the contributions by part key
 * and the total width, from 0 to 1. Negative contributions are not drawn.
 */
export function createScoreBar(parts) {
  const segments = parts.map(({ key }) => createSwatch(key));
  const element = h(".score-bar", { role: "img" }, segments);
  return {
    element,
    setValue(contributions, widthRatio) {
      const values = parts.map(({ key }) => contributions[key] ?? 0);
      const positiveTotal = values.reduce((sum, value) => sum + Math.max(value, 0), 0) || 1;
      const descriptions = [];
      values.forEach((value, index) => {
        setProperties(segments[index], { hidden: value <= 0 });
        setStyles(segments[index], {
          width: `${((100 * widthRatio * value) / positiveTotal).toFixed(1)}%`,
        });
        if (value)
          descriptions.push(`${parts[index].label} ${formatPercent(value / positiveTotal)}`);
      });
      setProperties(element, { title: `Score made of: ${descriptions.join(", ")}` });
    },
  };
}

/**
 * Render a result's reasons, the remainder and the total score. `getLabel(reason)` and
 * `getPartKey(reason)` supply a row's first two cells.
 */
export function renderScoreTable(
  { reasons, rest, score },
  { parts, getPartKey, getLabel = (reason) => reason.term },
) {
  const renderRow = (label, partCell, contribution) =>
    h(
      "tr",
      h("th", { scope: "row" }, label),
      h("td", partCell),
      h("td.numeric", formatDecimal(contribution)),
    );
  const renderPart = (key) => [createSwatch(key), parts.find((part) => part.key === key)?.label];
  const headerCells = ["Reason", "Part", "Adds"].map((text) => h("th", { scope: "col" }, text));
  return h(
    "table.score-table",
    h("thead", h("tr", headerCells)),
    h(
      "tbody",
      reasons.map((reason) =>
        renderRow(getLabel(reason), renderPart(getPartKey(reason)), reason.contribution),
      ),
      Math.abs(rest) > 1e-9 && renderRow("All the smaller reasons", "", rest),
    ),
    h("tfoot", renderRow("Score", "", score)),
  );
}
