// A listener's playlists, players, connected accounts and feed; or the operator's playlists.

import { renderSignInPage } from "../components/sign-in.js";
import { createIcon, h } from "../core/dom.js";
import { getOwnListener, isSignedIn } from "../core/session.js";
import { buildUrl } from "../core/urls.js";
import { createFeedPanel, createScrobblingPanel } from "../music/addresses.js";
import { createConnectionPanels } from "../music/connections.js";
import { createPlaylistsPanel } from "../music/playlists.js";

export default async function renderMusicPage(params) {
  if (!isSignedIn()) return renderSignInPage();
  const listener = params.get("listener") ?? getOwnListener();
  if (!listener) return [h("h1", "The operator’s music"), await createPlaylistsPanel(null)];
  const [playlistsPanel, { serverPanels, forwardingPanel }, feedPanel] = await Promise.all([
    createPlaylistsPanel(listener),
    createConnectionPanels(listener),
    createFeedPanel(listener),
  ]);
  return [
    h(
      ".page-header",
      h("h1", listener === getOwnListener() ? "Your music" : `The music of ${listener}`),
      h(
        "a.button",
        { href: buildUrl("./", { listener }) },
        "New this week",
        createIcon("arrow-right"),
      ),
    ),
    h(
      ".equal-columns",
      h(".stack", playlistsPanel, serverPanels, feedPanel),
      h(".stack", createScrobblingPanel(listener), forwardingPanel),
    ),
  ];
}
