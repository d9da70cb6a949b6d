// Sliders for the weight of each score part and for result diversity.

import { createSlider } from "../components/controls.js";
import { createSwatch } from "../components/score.js";
import { h, setText } from "../core/dom.js";
import { formatPercent } from "../core/format.js";
import { getPartWeight, setPartWeight } from "./query-state.js";

export function createWeightPanel(store, catalogue) {
  function createSliderRow({ key, label, description }, getValue, options) {
    const slider = createSlider(store, { label: `Weight of ${label}`, step: 0.05, ...options });
    const valueLabel = h("span.numeric");
    const nameLabel = h("span", key && createSwatch(key), label);
    return {
      element: h(
        ".weight-control",
        { title: description, "data-part": key },
        nameLabel,
        slider.element,
        valueLabel,
      ),
      setState(query) {
        slider.setValue(getValue(query), formatPercent(getValue(query)));
        setText(valueLabel, formatPercent(getValue(query)));
      },
    };
  }
  const rows = catalogue.parts.map((part) =>
    createSliderRow(part, (query) => getPartWeight(query, catalogue, part.key), {
      max: 3,
      applyValue: (query, multiplier) => setPartWeight(query, catalogue, part.key, multiplier),
    }),
  );
  rows.push(
    createSliderRow(
      { label: "Variety", description: "trade closeness for range" },
      (query) => query.diversity,
      {
        label: "Variety",
        applyValue: (query, value) => (query.diversity = value),
      },
    ),
  );
  return {
    element: h(
      "section.stack",
      h("h2.label", "What counts"),
      rows.map((row) => row.element),
    ),
    setState(query) {
      for (const row of rows) row.setState(query);
    },
  };
}
