// The recommend page's initial view: start from an artist, a history file or a stored listener.

import { createCombobox } from "../components/combobox.js";
import { createHistoryDropZone } from "../components/history-drop-zone.js";
import { createListenerPicker } from "../components/listener-picker.js";
import { findArtists } from "../components/search-inputs.js";
import { openSignInDialog } from "../components/sign-in.js";
import { apiGet } from "../core/api.js";
import { createButton, createIcon, h } from "../core/dom.js";
import { getOwnListener, isOperator, isSignedIn } from "../core/session.js";
import { buildUrl } from "../core/urls.js";
import { loadHistory } from "./history-file.js";

const renderPanel = (title, text, ...content) =>
  h("section.panel.stack", h("h2", title), h("p.hint", text), content);

/** Render the ways to a stored listener's recommendations that the caller may use. */
function renderListenerChoices() {
  if (!isSignedIn()) return h(".row", createButton("Sign in to choose", openSignInDialog));
  const listener = getOwnListener();
  const openListener = (name, isNew) =>
    location.assign(buildUrl(isNew ? "account" : "recommend", { listener: name }));
  return [
    listener &&
      h(
        ".row",
        h(
          "a.button.primary",
          { href: buildUrl("recommend", { listener }) },
          `The taste of ${listener}`,
        ),
      ),
    isOperator() && createListenerPicker(openListener),
  ];
}

export async function renderStartPage() {
  const { results } = await apiGet("artists", { limit: 6 });
  const artistInput = createCombobox({
    label: "Name an artist",
    findOptions: findArtists,
    onSelect: ({ artist }) => location.assign(buildUrl("recommend", { like: artist })),
  });
  const renderArtistLink = ({ id, name }) =>
    h(
      "li",
      h("a.button.small", { href: buildUrl("recommend", { like: id }) }, createIcon("plus"), name),
    );
  return [
    h(
      ".stack",
      h("h1", "Weigh your taste"),
      h(
        "p.lead",
        "See how the artists you love lead to new ones, and put your thumb on the scales anywhere " +
          "along the way.",
      ),
    ),
    h(
      ".feature-cards",
      renderPanel(
        "A few favourites",
        "Start with one, and add more as you go.",
        artistInput.element,
        h("ul.row", results.map(renderArtistLink)),
      ),
      renderPanel(
        "Your listening history",
        "An export from Spotify, Last.fm or ListenBrainz, or a list of names. The server reads it " +
          "and keeps nothing.",
        createHistoryDropZone(async (files, parseOptions) => {
          await loadHistory(files, parseOptions);
          location.assign("recommend?history=dropped");
        }),
      ),
      renderPanel(
        "A stored listener",
        "Someone whose plays, friends and likes this server keeps.",
        renderListenerChoices(),
      ),
    ),
  ];
}
