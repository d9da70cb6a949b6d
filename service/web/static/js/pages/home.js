// The home page: the "like X but Y" form, examples, and popular artists and tags.

import { createAvatar, renderArtistCards, setAvatarColors } from "../components/avatar.js";
import { createCombobox } from "../components/combobox.js";
import { buildOptionUrl } from "../components/site-search.js";
import { showErrorToast, showToast } from "../components/status-messages.js";
import { renderTagCloud } from "../components/tag-cloud.js";
import { apiGet } from "../core/api.js";
import { createIcon, h } from "../core/dom.js";
import { formatCount } from "../core/format.js";
import { getOwnListener } from "../core/session.js";
import { buildTagUrl } from "../core/urls.js";
import renderWeeklyList from "../music/weekly-list.js";
import { renderExamples } from "../steer/examples.js";
import { findModifierOptions, findQueryOptions, hasSeed } from "../steer/phrase-options.js";
import { buildPhraseUrl } from "../steer/query-state.js";

/** Return the /steer body for an option of `findQueryOptions`. */
const getOptionBody = ({ body, tag, artist }) =>
  body ?? (tag ? { tags: [{ tag, weight: 1 }] } : { artists: [{ artist, weight: 1 }] });

function createQueryForm() {
  const artistInput = createCombobox({
    label: "An artist you love",
    keepsLabel: true,
    findOptions: findQueryOptions,
    onSelect: ({ body }) => (body ? form.requestSubmit() : modifierInput.input.focus()),
  });
  const modifierInput = createCombobox({
    label: "A twist, if you like",
    placeholder: "indie, recent, less pop…",
    keepsLabel: true,
    suggestsWhenEmpty: true,
    findOptions: findModifierOptions,
    onSelect: () => artistInput.input.value && form.requestSubmit(),
  });
  async function navigateToResults() {
    const seed = await artistInput.resolveOption();
    const modifier = seed === undefined ? undefined : await modifierInput.resolveOption();
    if (modifier === undefined) return; // an input is showing what was not understood
    const bodies = [seed, modifier].filter(Boolean).map(getOptionBody);
    if (!bodies.some(hasSeed)) {
      artistInput.input.focus();
      return showToast("Name an artist to start from.");
    }
    location.assign(modifier ? buildPhraseUrl(...bodies) : buildOptionUrl(seed));
  }
  const handleSubmit = (event) => {
    event.preventDefault();
    navigateToResults().catch(showErrorToast);
  };
  const form = h(
    "form.query-form",
    { onsubmit: handleSubmit },
    h("span", "Like"),
    artistInput.element,
    h("span", "but"),
    modifierInput.element,
    h("button.button.primary", "Find artists", createIcon("arrow-right")),
  );
  return form;
}

const FEATURE_CARDS = [
  ["steer", "Steer a list", "Mix artists and tags, turn each up or down, and watch the list move."],
  ["recommend", "Weigh your taste", "Bring a few favourites or your whole listening history."],
  ["compare", "Compare two artists", "See what they share, and what sets each apart."],
];

export default async function renderHomePage(params, catalogue) {
  const listener = params.get("listener") ?? getOwnListener();
  if (listener)
    return [
      ...(await renderWeeklyList(listener)),
      h("section.stack", h("h2", "Look for something else"), createQueryForm()),
    ];
  const [artists, tags, exampleList] = await Promise.all([
    apiGet("artists", { limit: 12 }),
    apiGet("tags", { limit: 36 }),
    renderExamples(catalogue),
  ]);
  const avatars = artists.results
    .slice(0, 3)
    .map((artist) => setAvatarColors(createAvatar(), artist.name, artist.tags));
  const terms = tags.results.map(({ tag, artists: artistCount }) => ({
    text: tag,
    weight: Math.log(artistCount),
  }));
  return [
    h(
      "section.home-hero",
      h(".avatar-group", avatars),
      h("h1", "Find your next favourite artist, ", h("em", "and see why.")),
      h(
        "p.lead",
        `Every suggestion among these ${formatCount(catalogue.artists, "artist")} comes with its reasons, ` +
          "and every reason is a dial you can turn.",
      ),
      createQueryForm(),
      exampleList,
    ),
    h(
      "ul.feature-cards",
      FEATURE_CARDS.map(([href, name, text]) =>
        h(
          "li",
          h(
            "a.panel",
            { href },
            h("strong", name, createIcon("arrow-right")),
            h("span.hint", text),
          ),
        ),
      ),
    ),
    h("section.stack", h("h2", "Start from an artist"), renderArtistCards(artists.results)),
    terms.length > 0 &&
      h(
        "section.stack",
        h("h2", "Or from a tag"),
        renderTagCloud("Common tags", terms, (term, content) =>
          h("a", { href: buildTagUrl(term.text) }, content),
        ),
      ),
  ];
}
