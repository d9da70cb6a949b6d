// The tag page: a tag's top artists and similar tags.

import { createAvatar, renderArtistCards, setAvatarColors } from "../components/avatar.js";
import { createPopularityFilter } from "../components/popularity.js";
import { findTags } from "../components/search-inputs.js";
import { renderNamePrompt } from "../components/site-search.js";
import { renderEmptyState, renderError } from "../components/status-messages.js";
import { renderTagCloud } from "../components/tag-cloud.js";
import { apiGet } from "../core/api.js";
import { createButton, createIcon, h, setChildren } from "../core/dom.js";
import { formatCount, setTitle } from "../core/format.js";
import { createLoader } from "../core/loader.js";
import { buildTagUrl, buildUrl, replaceUrl } from "../core/urls.js";
import { buildSteerUrl, createQuery } from "../steer/query-state.js";

const PAGE_SIZE = 24;

/** Fetch the tag with one page of its artists. The one extra artist shows that a next page exists. */
const fetchTagPage = ({ tag, popularity, page }) =>
  apiGet("tag", { tag, popularity, limit: PAGE_SIZE + 1, offset: (page - 1) * PAGE_SIZE });

/** Render the artists of `response`, with a popularity filter and paging that update `state`. */
function renderTagArtists(response, state, catalogue) {
  const [content, pageLabel] = [h("div"), h("span.hint", { role: "status" })];
  const filter = createPopularityFilter((band) => update({ popularity: band || null, page: 1 }));
  const [previousButton, nextButton] = [
    ["Previous", -1],
    ["Next", 1],
  ].map(([text, step]) =>
    createButton(text, ({ currentTarget }) => {
      if (currentTarget.ariaDisabled === "true") return;
      update({ page: state.page + step });
      section.scrollIntoView({ block: "start" });
    }),
  );
  const pager = h("nav.pager", { "aria-label": "Pages" }, previousButton, pageLabel, nextButton);

  function render({ top_artists: artists }) {
    const hint = state.page > 1 ? "Go back a page." : "Try another popularity band.";
    setChildren(
      content,
      artists.length
        ? renderArtistCards(artists.slice(0, PAGE_SIZE))
        : renderEmptyState("No artists to show", hint, []),
    );
    filter.setValue(state.popularity);
    pageLabel.textContent = `Page ${state.page}`;
    previousButton.ariaDisabled = state.page === 1;
    nextButton.ariaDisabled = artists.length <= PAGE_SIZE;
    pager.hidden = state.page === 1 && artists.length <= PAGE_SIZE;
  }

  const refresh = createLoader({
    busyElement: content,
    load: fetchTagPage,
    onSuccess: render,
    onError: (error) => setChildren(content, renderError(error, { onRetry: () => update({}) })),
  });

  function update(changes) {
    state = { ...state, ...changes };
    replaceUrl(buildUrl("tag", { ...state, page: state.page > 1 ? state.page : null }));
    refresh(state);
  }

  const section = h(
    "section.stack",
    h(".list-header", h("h2", "Top artists"), catalogue.with_popularity > 0 && filter.element),
    content,
    pager,
  );
  render(response);
  return section;
}

export default async function renderTagPage(params, catalogue) {
  const state = {
    tag: params.get("tag")?.trim(),
    popularity: params.get("popularity"),
    page: Math.max(1, Math.trunc(Number(params.get("page"))) || 1),
  };
  if (!state.tag) return renderNamePrompt("Which tag?", "Name a tag", findTags);
  const response = await fetchTagPage(state);
  const { tag, artists: artistCount, similar: similarTags } = response;
  setTitle(tag);
  const terms = similarTags.map((similarTag) => ({
    text: similarTag.tag,
    weight: similarTag.score,
  }));
  const steerUrl = buildSteerUrl({ ...createQuery(), tags: [{ tag, weight: 1 }] });
  const hero = h(
    ".hero",
    createAvatar(),
    h(
      ".stack",
      h("p.label", `Tag · ${formatCount(artistCount, "artist")}`),
      h("h1", tag),
      h(
        ".row",
        h("a.button.primary", { href: steerUrl }, createIcon("sliders"), "Steer from here"),
      ),
    ),
  );
  const renderTagLink = (term, content) => h("a", { href: buildTagUrl(term.text) }, content);
  return [
    setAvatarColors(hero, tag, [tag, ...terms.map(({ text }) => text)]),
    h(
      ".columns.list-first",
      renderTagArtists(response, state, catalogue),
      h(
        "section.panel.stack",
        h("h2", "Similar tags"),
        h("p.hint", terms.length ? "The bigger, the more artists they share." : "None so far."),
        renderTagCloud("Similar tags", terms, renderTagLink),
      ),
    ),
  ];
}
