// A stored listener's likes, dislikes and blocks, each with a button that takes it back.

import { apiPost } from "../core/api.js";
import { createButton, h } from "../core/dom.js";
import { isRepeatedClick } from "../core/repeated-click.js";
import { sendFeedback } from "./feedback.js";
import { showErrorToast } from "./status-messages.js";

/** Each is `[heading, member of the listener response, feedback, the button's verb]`. */
const ARTIST_GROUPS = [
  ["Liked", "likes", "like", "Unlike"],
  ["Disliked", "dislikes", "dislike", "Stop disliking"],
  ["Blocked", "blocked_artists", "block", "Unblock"],
];

/**
 * Render the non-empty lists of `profile`, a `GET /api/v1/listener` response. `onChange(profile)`
 * receives the listener's new state after an entry is taken back.
 */
export function renderStoredFeedback(profile, onChange, headingTag = "h3") {
  const listener = profile.name;
  const renderChip = (text, verb, sendRequest) =>
    h(
      "li",
      createButton(
        text,
        (event) => isRepeatedClick(event) || sendRequest().then(onChange, showErrorToast),
        {
          variant: ".small",
          iconName: "cross",
          label: `${verb} ${text}`,
        },
      ),
    );
  const artistGroups = ARTIST_GROUPS.map(([heading, member, feedback, verb]) => [
    heading,
    profile[member].map(({ id, name }) =>
      renderChip(name, verb, () => sendFeedback(listener, id ?? name, feedback, { isUndo: true })),
    ),
  ]);
  const tagChips = profile.blocked_tags.map((tag) =>
    renderChip(tag, "Unblock the tag", () =>
      apiPost("listener/blocklist", { listener, tags: [tag], remove: true }),
    ),
  );
  return [...artistGroups, ["Blocked tags", tagChips]]
    .filter(([, chips]) => chips.length)
    .map(([heading, chips]) => [
      h(`${headingTag}.label`, heading),
      h("ul.row.blocklist", { "aria-label": heading }, chips),
    ]);
}
