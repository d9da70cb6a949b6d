// The search page: matches in artist names, tags and biographies.

import { renderArtistCards } from "../components/avatar.js";
import { renderEmptyState } from "../components/status-messages.js";
import { createWhereSearch } from "../components/where-search.js";
import { apiGet } from "../core/api.js";
import { h } from "../core/dom.js";
import { setTitle } from "../core/format.js";
import { buildTagUrl } from "../core/urls.js";

export default async function renderSearchPage(params) {
  const text = params.get("q")?.trim();
  const [matches, whereSearch] = await Promise.all([
    text && renderMatches(text),
    createWhereSearch(params),
  ]);
  const hint = "Type an artist or a tag in the box above, or filter the whole catalogue.";
  return [matches || [h("h1", "Search"), h("p.hint", hint)], whereSearch];
}

async function renderMatches(text) {
  setTitle(text);
  const responses = await Promise.all([
    apiGet("search", { q: text, limit: 24 }),
    apiGet("tags", { q: text, limit: 24 }),
    apiGet("search", { q: text, field: "bio", limit: 12 }),
  ]);
  const [nameMatches, tagMatches, bioMatches] = responses.map(({ results }) => results);
  const renderSection = (title, matches, content) =>
    matches.length > 0 && h("section.stack", h("h2", title), content);
  const renderTagLink = ({ tag }) => h("li", h("a.button", { href: buildTagUrl(tag) }, tag));
  const sections = [
    renderSection("Artists", nameMatches, renderArtistCards(nameMatches)),
    renderSection("Tags", tagMatches, h("ul.row", tagMatches.map(renderTagLink))),
    renderSection(
      "In biographies",
      bioMatches,
      renderArtistCards(bioMatches, (artist) => artist.matched),
    ),
  ];
  const hint = "Try fewer words, or another spelling.";
  return [
    h("h1", `Everything for “${text}”`),
    sections.some(Boolean)
      ? sections
      : renderEmptyState("Nothing matches", hint, [], { headingTag: "h2" }),
  ];
}
