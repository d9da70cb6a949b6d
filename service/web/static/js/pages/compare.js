// The compare page: two artists' shared and distinct terms, and one's rank in the other's results.

import { createArtistAvatar } from "../components/avatar.js";
import { createCombobox } from "../components/combobox.js";
import { findArtists } from "../components/search-inputs.js";
import { renderEmptyState, showErrorToast } from "../components/status-messages.js";
import { renderTagCloud } from "../components/tag-cloud.js";
import { apiGet, apiPost } from "../core/api.js";
import { fetchArtist } from "../core/catalogue.js";
import { createIcon, h } from "../core/dom.js";
import { formatDecimal, formatInteger, setTitle } from "../core/format.js";
import { buildArtistUrl, buildTagUrl, buildUrl } from "../core/urls.js";
import { buildSteerUrl, createQuery } from "../steer/query-state.js";
import { renderReasonTable } from "../steer/results.js";
import { createWhyNotPanel } from "../steer/why-not.js";

function renderArtistSelectors(a, b) {
  /** Return a selector's artist id: `artist` if its name is unchanged, else the best match. */
  const resolveId = async ({ artist, input, resolveOption }) =>
    input.value === artist?.name ? artist.id : (await resolveOption())?.artist;

  /** Open the comparison of `option` with whatever the other selector holds. */
  async function openComparison(index, option) {
    const otherSelector = selectors[1 - index];
    const otherId = await resolveId(otherSelector);
    if (!otherId && otherSelector.input.value.trim()) return; // it shows that nothing matches
    const [firstId, secondId] = index ? [otherId, option.artist] : [option.artist, otherId];
    location.assign(buildUrl("compare", { a: firstId, b: secondId }));
  }

  const selectors = [a, b].map((artist, index) => {
    const combobox = createCombobox({
      label: index ? "Second artist" : "First artist",
      keepsLabel: true,
      findOptions: findArtists,
      onSelect(option) {
        selectors[index].artist = { id: option.artist, name: option.label };
        openComparison(index, option).catch(showErrorToast);
      },
    });
    combobox.input.value = artist?.name ?? "";
    return { ...combobox, artist };
  });
  const swapAttributes = {
    href: buildUrl("compare", { a: b?.id, b: a?.id }),
    "aria-label": "Swap",
    title: "Swap",
  };
  return h(
    ".artist-selectors",
    selectors[0].element,
    h("a.button.borderless", swapAttributes, createIcon("swap")),
    selectors[1].element,
  );
}

/** Render a panel with a cloud of `terms`. Terms that are tags link to their pages. */
function renderTermPanel(title, hint, avatar, terms, catalogue) {
  const cloudTerms = terms.map(({ field, term, weight, contribution, inferred }) => ({
    text: term,
    weight: Math.sqrt(weight ?? contribution),
    inferred,
    isTag: catalogue.getFieldPart(field) === "tags",
  }));
  const wrapTerm = ({ text, isTag }, content) =>
    isTag ? h("a", { href: buildTagUrl(text) }, content) : h("span", content);
  const heading = h("h2", title);
  return h(
    "section.panel.stack",
    avatar,
    heading,
    h("p.hint", cloudTerms.length ? hint : "Nothing that is known."),
    renderTagCloud(heading.textContent, cloudTerms, wrapTerm),
  );
}

export default async function renderComparePage(params, catalogue) {
  // Request /compare first: its error names the invalid parameter, which a suggestion replaces.
  const hasBothArtists = params.get("a") && params.get("b");
  const response =
    hasBothArtists &&
    (await apiGet("compare", { a: params.get("a"), b: params.get("b"), reasons: 18 }));
  const [a, b] = await Promise.all(
    ["a", "b"].map((paramName) => params.get(paramName) && fetchArtist(params.get(paramName))),
  );
  if (!hasBothArtists) {
    const text =
      "See what they share, what sets each apart, and why one does or doesn’t suggest the other.";
    const title = a || b ? `Compare ${(a || b).name} with whom?` : "Pick any two artists";
    return [
      h("h1", "Compare"),
      renderArtistSelectors(a || null, b || null),
      renderEmptyState(title, text, [], { headingTag: "h2" }),
    ];
  }
  setTitle(`${a.name} and ${b.name}`);
  const { rank, detail } = await apiPost("why-not", { artists: [a.id], target: b.id, reasons: 0 });
  const renderLink = ({ id, name }) => h("a", { href: buildArtistUrl(id) }, name);
  const renderDistinctTerms = (artist, otherArtist, terms) =>
    renderTermPanel(
      renderLink(artist),
      `Has more of these than ${otherArtist.name}.`,
      createArtistAvatar(artist),
      terms,
      catalogue,
    );
  const sharedTerms = response.overlap.filter(({ contribution }) => contribution > 0);
  const topReasons = response.overlap.slice(0, 8);
  const rest = topReasons.reduce(
    (remainder, { contribution }) => remainder - contribution,
    response.score,
  );
  const whyNotPanel = createWhyNotPanel(catalogue, `Why not someone else for ${a.name}?`);
  whyNotPanel.setState(createQuery(a.id));
  const rankText = rank
    ? `${b.name} is number ${formatInteger(rank)} among artists like ${a.name}, ` +
      `with a score of ${formatDecimal(response.score)}.`
    : detail;
  const steerLink = h("a.button.primary", { href: buildSteerUrl(createQuery(a.id, b.id)) });
  steerLink.append(createIcon("sliders"), "Find artists like both");
  return [
    h(".page-header", h("h1", a.name, h("em.muted", " and "), b.name), steerLink),
    renderArtistSelectors(a, b),
    h("p.lead", `${rankText} ${response.sentence}`),
    h(
      ".comparison",
      renderDistinctTerms(a, b, response.only_a),
      renderTermPanel(
        "In common",
        "The bigger, the more it adds to the score.",
        h(".avatar-pair", createArtistAvatar(a), createArtistAvatar(b)),
        sharedTerms,
        catalogue,
      ),
      renderDistinctTerms(b, a, response.only_b),
    ),
    h(
      ".equal-columns",
      h(
        "section.panel.stack",
        h("h2", "How the score adds up"),
        renderReasonTable({ score: response.score, reasons: topReasons, rest }, catalogue),
      ),
      whyNotPanel.element,
    ),
  ];
}
