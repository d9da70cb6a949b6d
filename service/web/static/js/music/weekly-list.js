// A listener's weekly list, with feedback buttons on each entry.

import { createPortrait, renderExternalLinks } from "../components/artist-media.js";
import { setAvatarColors } from "../components/avatar.js";
import { createLidarrControl } from "../components/lidarr-control.js";
import { createPlaylistButton } from "../components/playlist-dialog.js";
import { renderPopularity } from "../components/popularity.js";
import { renderEmptyState, showErrorToast } from "../components/status-messages.js";
import { apiGet, apiPost } from "../core/api.js";
import { createButton, h } from "../core/dom.js";
import { buildArtistUrl, buildUrl } from "../core/urls.js";

const FEEDBACK_CHOICES = [
  ["like", "Like", "like"],
  ["known", "Know it already", "check"],
  ["dislike", "Not for me", "dislike"],
];
const LISTENING_SITES = ["Spotify", "Bandcamp", "YouTube"];

/** Create three toggle buttons, of which at most one is pressed. */
function createFeedbackButtons(listener, { id, name, feedback: initialFeedback }) {
  let feedback;
  let lastRequest = Promise.resolve();
  function setFeedback(value) {
    feedback = value;
    for (const [choice, button] of buttons) button.ariaPressed = choice === value;
  }
  async function submitChoice(choice) {
    const value = choice === feedback ? null : choice;
    await apiPost("listener/discoveries/feedback", { listener, artist: id, feedback: value });
    setFeedback(value);
  }
  const buttons = FEEDBACK_CHOICES.map(([choice, text, iconName]) => {
    // Requests are chained, so that the server applies them in the order of the clicks.
    const handleClick = () => {
      lastRequest = lastRequest.then(() => submitChoice(choice)).catch(showErrorToast);
    };
    return [choice, createButton(text, handleClick, { variant: ".small", iconName })];
  });
  setFeedback(initialFeedback);
  return h(
    ".row.feedback-buttons",
    { role: "group", "aria-label": `Feedback on ${name}` },
    buttons.map(([, button]) => button),
  );
}

function renderEntry(listener, entry) {
  const { id, name, taste } = entry;
  const portrait = createPortrait(entry);
  const links = entry.external_links.filter(({ site }) => LISTENING_SITES.includes(site));
  const card = h(
    "li.panel.discovery",
    portrait.element,
    h(
      ".stack.dense",
      taste && h("p.label", `For your ${taste}`),
      h(
        ".row.title",
        h("h2", h("a", { href: buildArtistUrl(id) }, name)),
        renderPopularity(entry.popularity),
      ),
      h("p.sentence", entry.sentence),
    ),
    h(
      ".stack.dense.discovery-actions",
      h(".toolbar", renderExternalLinks(name, links), createLidarrControl(id)),
      createFeedbackButtons(listener, entry),
      portrait.credit,
    ),
  );
  const terms = entry.reasons.map(({ term }) => term);
  return setAvatarColors(card, name, terms);
}

export default async function renderWeeklyList(requestedName) {
  const { listener, week, results, notes } = await apiGet("listener/discoveries", {
    listener: requestedName,
  });
  const monday = new Date(`${week}T00:00`).toLocaleDateString("en-GB", { dateStyle: "long" });
  const musicUrl = buildUrl("music", { listener });
  const getPlaylistRequest = () => ({ name: `${listener}’s mix`, ranking: "recommend", listener });
  const startLinks = [
    h("a.button.primary", { href: buildUrl("account", { listener }) }, "Add a listening history"),
    h("a.button", { href: musicUrl }, "Connect a player"),
  ];
  return [
    h(
      ".page-header",
      h(
        ".stack.dense",
        h("h1", "New this week"),
        h("p.hint", `For ${listener}, from ${monday}. Your answers shape next Monday’s list.`),
      ),
      results.length > 0 &&
        h(
          ".row",
          createPlaylistButton(getPlaylistRequest),
          h("a.button", { href: musicUrl }, "Your music"),
        ),
    ),
    results.length
      ? h(
          "ol.discoveries",
          { "aria-label": "New artists" },
          results.map((entry) => renderEntry(listener, entry)),
        )
      : renderEmptyState("Nothing new yet", notes.join(" "), startLinks, { headingTag: "h2" }),
  ];
}
