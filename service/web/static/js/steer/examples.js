// Links to example queries, limited to those that the catalogue has data for.

import { createIcon, h } from "../core/dom.js";
import { fetchInterpretation } from "./phrase-options.js";
import { buildPhraseUrl } from "./query-state.js";

const EXAMPLE_PHRASES = [
  "Radiohead, but electronic",
  "Joy Division, but recent",
  "Portishead, but from France",
  "Miles Davis, but funk",
];

/** Render an example's link, or null if the catalogue lacks its artist, tag or year data. */
async function renderExample(phrase, catalogue) {
  const { query, unknown } = await fetchInterpretation(phrase);
  if (unknown.length || (query.began_after && !catalogue.with_years)) return null;
  return h("li", h("a.button", { href: buildPhraseUrl(query) }, phrase, createIcon("arrow-right")));
}

export async function renderExamples(catalogue) {
  const links = await Promise.all(
    EXAMPLE_PHRASES.map((phrase) => renderExample(phrase, catalogue)),
  );
  return h("ul.row", { "aria-label": "Examples" }, links);
}
