// Popularity bands: the indicator next to an artist's name, and the filter control.

import { h } from "../core/dom.js";
import { createRadioGroup } from "./controls.js";

const POPULARITY_BANDS = [
  ["popular", "Popular", "The most listened artists"],
  ["mainstream", "Mainstream", "Widely known artists"],
  ["hipster", "Hipster", "Artists with a small following"],
  ["rarities", "Rarities", "The least listened artists"],
];

/** Render the indicator for `band`, or "" if the band is unknown. */
export function renderPopularity(band) {
  const index = POPULARITY_BANDS.findIndex(([key]) => key === band);
  if (index < 0) return "";
  const [, label, title] = POPULARITY_BANDS[index];
  const bars = POPULARITY_BANDS.map((_, barIndex) =>
    h(barIndex < POPULARITY_BANDS.length - index ? "i.active" : "i"),
  );
  return h("span.popularity", { title }, h("span.popularity-bars", bars), label);
}

export const createPopularityFilter = (onChange) =>
  createRadioGroup("Popularity", [["", "Any"], ...POPULARITY_BANDS], onChange);
