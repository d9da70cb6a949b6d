// The search input in the site header, and the page that stands in for a missing name.

import { h } from "../core/dom.js";
import { buildArtistUrl, buildTagUrl, buildUrl } from "../core/urls.js";
import { findQueryOptions, hasSeed } from "../steer/phrase-options.js";
import { buildPhraseUrl } from "../steer/query-state.js";
import { createCombobox } from "./combobox.js";
import { createGlyph } from "./search-inputs.js";
import { renderEmptyState } from "./status-messages.js";

/** Return the URL of the page that an option of `findQueryOptions` leads to. */
export function buildOptionUrl({ href, body, tag, artist }) {
  return href ?? (body ? buildPhraseUrl(body) : tag ? buildTagUrl(tag) : buildArtistUrl(artist));
}

const openOption = (option) => location.assign(buildOptionUrl(option));

/** Return the options of `findQueryOptions` that lead to a page, then a link to all matches. */
async function findSiteOptions(text) {
  const { options, message } = await findQueryOptions(text);
  const usableOptions = options.filter(({ body }) => !body || hasSeed(body));
  const searchOption = {
    label: `Everything for “${text}”`,
    marker: createGlyph("…"),
    href: buildUrl("search", { q: text }),
  };
  // Enter opens the nearest name, which changes nothing, but it never repairs a phrase.
  const isName = !usableOptions.some(({ replacement }) => replacement);
  return {
    options: [...usableOptions, searchOption].map((option) =>
      isName ? { ...option, isGuess: false } : option,
    ),
    message: isName && usableOptions.length ? "" : message,
  };
}

export const createSiteSearch = () =>
  createCombobox({
    label: "Search artists and tags",
    placeholder: "Artist, tag, or like X but Y",
    findOptions: findSiteOptions,
    onSelect: openOption,
  }).element;

/** Render a page with one input, named `label`, that opens the selected artist or tag. */
export function renderNamePrompt(title, label, findOptions) {
  const element = renderEmptyState(title, "", [], { headingTag: "h1" });
  element.lastChild.replaceWith(
    createCombobox({ label, findOptions, onSelect: openOption }).element,
  );
  return h(".name-prompt", element);
}
