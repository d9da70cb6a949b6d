// The admin page: statistics and jobs.

import { createJobsPanel } from "../admin/jobs.js";
import { createMediaSettingsPanels } from "../admin/media-settings.js";
import { renderStatistics } from "../admin/statistics.js";
import { renderSignInPage, signOut } from "../components/sign-in.js";
import { renderError, renderLoading } from "../components/status-messages.js";
import { apiGet } from "../core/api.js";
import { createButton, createIcon, h, setChildren } from "../core/dom.js";
import { createLoader } from "../core/loader.js";
import { getOwnListener, getSession, isOperator } from "../core/session.js";

export default function renderAdminPage() {
  if (!isOperator()) return renderSignInPage("token");
  const [summary, details] = [h(".stack", renderLoading()), h(".stack")];
  const refresh = createLoader({
    load: () => apiGet("status"),
    onSuccess(status) {
      const statistics = renderStatistics(status);
      setChildren(summary, statistics.summary);
      setChildren(details, statistics.details);
    },
    onError: (error) =>
      setChildren(summary, renderError(error, { headingTag: "h2", onRetry: () => refresh() })),
  });
  refresh();
  const referenceLink = h(
    "a.button",
    { href: "reference" },
    "API reference",
    createIcon("arrow-right"),
  );
  return [
    h(
      ".page-header",
      h("h1", "Admin"),
      h(
        ".row",
        h("a.button.primary", { href: "setup" }, "Set up"),
        h("a.button", { href: "account" }, getOwnListener() ? "Your account" : "Listeners"),
        h("a.button", { href: "music" }, "Playlists"),
        referenceLink,
        !getSession().proxied && createButton("Sign out", signOut),
      ),
    ),
    summary,
    createJobsPanel(refresh),
    createMediaSettingsPanels(),
    details,
  ];
}
