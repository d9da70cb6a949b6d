// A listener's own page: their history, feedback, friends, devices and data.

import { createDevicesPanel } from "../account/devices.js";
import { createFollowersPanel } from "../account/followers.js";
import { createHistoryUpload } from "../account/history.js";
import { createNameReviewPanel } from "../account/name-review.js";
import { createPersonalDataPanel } from "../account/personal-data.js";
import { createListenerPicker } from "../components/listener-picker.js";
import { renderSignInPage, signOut } from "../components/sign-in.js";
import { renderStoredFeedback } from "../components/stored-feedback.js";
import { apiGet } from "../core/api.js";
import { createButton, createIcon, h, setChildren, setText } from "../core/dom.js";
import { formatCount, setTitle } from "../core/format.js";
import { getOwnListener, getSession, isSignedIn } from "../core/session.js";
import { buildUrl } from "../core/urls.js";

const renderListenerChoice = () =>
  h(
    "section.panel.stack.narrow",
    h("h1", "Listeners"),
    h("p.hint", "The operator can open any listener’s page."),
    createListenerPicker((listener) => location.assign(buildUrl("account", { listener }))),
    h(".row", h("a.button", { href: "setup?step=household" }, "Invite somebody")),
  );

function describeProfile({ plays, artists, shared }) {
  const totals = artists
    ? `${formatCount(plays, "play")} of ${formatCount(artists, "artist")}.`
    : "No plays yet.";
  return `${totals} ${shared ? "Shared: they shape everyone’s results." : "Private."}`;
}

export default async function renderAccountPage(params) {
  if (!isSignedIn()) return renderSignInPage();
  const requestedName = params.get("listener") ?? getOwnListener();
  if (!requestedName) return renderListenerChoice();
  const initialProfile = await apiGet("listener", { listener: requestedName });
  const listener = initialProfile.name;
  const [summary, feedbackPanel] = [h("p.lead"), h("section.panel.stack")];
  const nameReview = createNameReviewPanel(listener);

  function renderProfile(profile) {
    const feedback = renderStoredFeedback(profile, renderProfile);
    const hint = feedback.length
      ? "Press a name to take it back."
      : "What you like, dislike or block in your recommendations is listed here.";
    setText(summary, describeProfile(profile));
    setChildren(feedbackPanel, h("h2", "Likes and blocks"), h("p.hint", hint), feedback);
  }

  const reloadProfile = () =>
    Promise.all([apiGet("listener", { listener }).then(renderProfile), nameReview.reload()]);
  const [devicesPanel] = await Promise.all([createDevicesPanel(listener), nameReview.reload()]);
  renderProfile(initialProfile);
  setTitle(listener);
  return [
    h(
      ".page-header",
      h(".stack.dense", h("h1", listener), summary),
      h(
        ".row",
        h(
          "a.button.primary",
          { href: buildUrl("recommend", { listener }) },
          "Recommendations",
          createIcon("arrow-right"),
        ),
        h("a.button", { href: buildUrl("music", { listener }) }, "Playlists and players"),
        listener === getOwnListener() && !getSession().proxied && createButton("Sign out", signOut),
      ),
    ),
    h(
      ".equal-columns",
      h(
        ".stack",
        h(
          "section.panel.stack",
          h("h2", "Listening history"),
          createHistoryUpload(() => listener, reloadProfile),
        ),
        nameReview.element,
        feedbackPanel,
      ),
      h(
        ".stack",
        devicesPanel,
        createFollowersPanel(initialProfile),
        createPersonalDataPanel(listener),
      ),
    ),
  ];
}
