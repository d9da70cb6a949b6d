// The artist page: tag cloud, biography, external links and similar artists.

import {
  createPortrait,
  renderExternalLinks,
  renderOptionalLink,
} from "../components/artist-media.js";
import { describeArtist, getTagsByVotes, setAvatarColors } from "../components/avatar.js";
import { formatCountry } from "../components/countries.js";
import { createLidarrControl } from "../components/lidarr-control.js";
import { createPlaylistButton } from "../components/playlist-dialog.js";
import { renderPopularity } from "../components/popularity.js";
import { findArtists } from "../components/search-inputs.js";
import { renderNamePrompt } from "../components/site-search.js";
import { renderTagCloud } from "../components/tag-cloud.js";
import { renderTextClouds } from "../components/text-clouds.js";
import { apiGet } from "../core/api.js";
import { createIcon, h, setChildren } from "../core/dom.js";
import { formatCount, setTitle } from "../core/format.js";
import { passUndoState } from "../core/undo-history.js";
import { buildArtistUrl, buildTagUrl, buildUrl } from "../core/urls.js";
import { buildSteerUrl, createQuery, setRule, setTermWeight } from "../steer/query-state.js";
import { renderSimilarArtists } from "../steer/similar-artists.js";

const MAX_CLOUD_TAGS = 32;
const MAX_UNCOLLAPSED_BIO_LENGTH = 520;

function formatYears({ begin, end, begin_estimated: isEstimate }) {
  if (!begin) return null;
  const start = isEstimate ? `c. ${begin}` : begin;
  return `${end ? `${start}–${end}` : `Since ${start}`}${isEstimate ? " (estimated)" : ""}`;
}

function renderHero(artist, catalogue) {
  const { id, name, country, listeners } = artist;
  // The starter catalogue's listener counts are only ordinal, so they are not displayed.
  const listenerCountText =
    listeners > 0 && !catalogue.starter && formatCount(listeners, "listener");
  const metadata = [
    artist.disambiguation,
    country && formatCountry(country),
    formatYears(artist),
    listenerCountText,
  ];
  const renderHomonymLink = (homonym) =>
    h(
      "a",
      { href: buildArtistUrl(homonym.id) },
      `${homonym.name} (${describeArtist(homonym) || homonym.id})`,
    );
  const portrait = createPortrait(artist);
  const element = h(
    ".hero",
    portrait.element,
    h(
      ".stack",
      h("h1", name),
      h(
        "p.metadata",
        renderPopularity(artist.popularity),
        metadata.filter(Boolean).map((text) => h("span", text)),
      ),
      artist.namesakes.length > 0 &&
        h(
          "p.row.hint",
          "Not to be confused with",
          artist.namesakes.slice(0, 5).map(renderHomonymLink),
        ),
      h(
        ".row.hero-actions",
        h(
          "a.button.primary",
          { href: buildSteerUrl(createQuery(id)) },
          createIcon("sliders"),
          "Steer from here",
        ),
        h("a.button", { href: buildUrl("compare", { a: id }) }, "Compare"),
        h("a.button.about-link", { href: "#about" }, "About"),
        createPlaylistButton(() => ({ artists: [id], ranking: "steer", name: `Like ${name}` })),
        createLidarrControl(id),
      ),
      renderExternalLinks(name, artist.external_links),
      portrait.credit,
    ),
  );
  return setAvatarColors(element, name, getTagsByVotes(artist));
}

/** Render the artist's tag cloud, with steering links for the selected tag. */
function renderAura({ id, name, aura: tags }) {
  if (!tags.length)
    return h("section.panel.stack", h("h2", "Aura"), h("p.hint", "No tags so far."));
  const actionsElement = h(".tag-actions", { "aria-live": "polite" });
  const buttons = new Map();
  function selectTag(tag) {
    const createSteerLink = (text, iconName, edit) => {
      const query = createQuery(id);
      edit(query);
      const href = buildSteerUrl(query);
      const onclick = () => passUndoState(href, createQuery(id));
      return h("a.button.small", { href, onclick }, createIcon(iconName), text);
    };
    for (const [text, element] of buttons) element.ariaPressed = text === tag;
    setChildren(
      actionsElement,
      h("p", `Like ${name}, but how much `, h("a", { href: buildTagUrl(tag) }, tag), "?"),
      h(
        ".row",
        createSteerLink("Less", "minus", (query) => setTermWeight(query, "tag", tag, -0.5)),
        createSteerLink("More", "plus", (query) => setTermWeight(query, "tag", tag, 1)),
        createSteerLink("Must", "check", (query) => setRule(query, "must", tag)),
        createSteerLink("Never", "never", (query) => setRule(query, "never", tag)),
      ),
    );
  }
  const terms = tags.slice(0, MAX_CLOUD_TAGS).map(({ tag, ...rest }) => ({ text: tag, ...rest }));
  const tagCloud = renderTagCloud(`Tags of ${name}`, terms, ({ text }, content) => {
    buttons.set(text, h("button", { type: "button", onclick: () => selectTag(text) }, content));
    return buttons.get(text);
  });
  selectTag(terms[0].text);
  return h(
    "section.panel.stack",
    h("h2", "Aura"),
    h("p.hint", `The bigger a tag, the more it sets ${name} apart. Pick one to steer by it.`),
    tagCloud,
    terms.some(({ inferred }) => inferred) &&
      h("p.hint", h("span.inferred", "Dotted"), " tags are inferred, not given by listeners."),
    actionsElement,
  );
}

/** Render the biography, collapsed if it is long, and the attribution of the artist's data. */
function renderBiography({ bio, attribution }) {
  const renderAttribution = (label, sources) => {
    const sourcesByName = new Map(sources.map((source) => [source.name, source]));
    const names = [...sourcesByName.values()].map(({ name, url, licence }, index) => [
      index > 0 && "; ",
      renderOptionalLink(name, url),
      licence && ` (${licence})`,
    ]);
    return names.length > 0 && h("p.attribution", `${label}: `, names, ".");
  };
  const getSourcesForKey = (key) => attribution.filter(({ keys }) => keys.includes(key));
  const bioElement = h("p.bio", bio ?? "No biography so far.");
  const isCollapsible = bio?.length > MAX_UNCOLLAPSED_BIO_LENGTH;
  const toggle = h("button.link", { type: "button", "aria-expanded": "false" }, "Read more");
  bioElement.classList.toggle("collapsed", isCollapsible);
  toggle.onclick = () => {
    const isCollapsed = bioElement.classList.toggle("collapsed");
    Object.assign(toggle, {
      ariaExpanded: !isCollapsed,
      textContent: isCollapsed ? "Read more" : "Read less",
    });
  };
  const otherSources = attribution.filter(
    ({ keys, licence }) => !keys.includes("bio") && (licence || String(keys) !== "name"),
  );
  return h(
    "section.biography.stack",
    h("h2", "Biography"),
    bioElement,
    isCollapsible && toggle,
    h(
      "div",
      renderAttribution("Biography", getSourcesForKey("bio")),
      renderAttribution("Tags and other data", otherSources),
    ),
  );
}

export default async function renderArtistPage(params, catalogue) {
  const name = params.get("artist")?.trim();
  if (!name) return renderNamePrompt("Which artist?", "Name an artist", findArtists);
  const artist = await apiGet("artist", { artist: name });
  setTitle(artist.name);
  return [
    renderHero(artist, catalogue),
    // Similar artists come first, which is their place on a phone.
    h(
      ".columns.list-first",
      renderSimilarArtists(artist, catalogue, params),
      h(
        ".sidebar",
        { id: "about" },
        renderAura(artist),
        renderTextClouds(artist),
        renderBiography(artist),
      ),
    ),
  ];
}
