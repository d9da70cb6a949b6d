// The panel of the playlists that Tagaura created.

import { createActionStatus, createCheckbox, openConfirmation } from "../components/form.js";
import { apiDelete, apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { capitalise, formatCount, formatTimestamp } from "../core/format.js";

function describePlaylist({ track_count: trackCount, server, saved, next_run: nextRun }) {
  const schedule = nextRun ? ` Refreshes ${formatTimestamp(nextRun)}.` : "";
  const size = `${formatCount(trackCount, "track")} on ${capitalise(server)}`;
  return `${size}, saved ${formatTimestamp(saved)}.${schedule}`;
}

export async function createPlaylistsPanel(listener) {
  const [list, hint] = [h("ul.entry-list", { "aria-label": "Playlists" }), h("p.hint")];
  const status = createActionStatus();

  function renderRow(playlist) {
    const { name, server, error } = playlist;
    async function refreshPlaylist() {
      await apiPost("playlists/refresh", { listener, name, server });
      await reload();
      return `Refreshed “${name}”.`;
    }
    function confirmDeletion() {
      const keep = createCheckbox("Leave it on the music server, and only stop managing it");
      openConfirmation(`Delete “${name}”?`, keep.element, "Delete", async () => {
        render(await apiDelete("playlists", { listener, name, server, keep: keep.input.checked }));
        await status.run(() => "The playlist is removed from this list.");
      });
    }
    const createRowButton = (text, onClick) =>
      createButton(text, onClick, { variant: ".small", label: `${text} ${name}` });
    return h(
      "li.wrapping",
      h(
        "div",
        h("strong", name),
        h("small", describePlaylist(playlist)),
        error && h("p.error-message", `The last refresh failed. ${error}`),
      ),
      h(
        ".row",
        createRowButton("Refresh", () => status.run(refreshPlaylist, "Asking your music server…")),
        createRowButton("Delete", confirmDeletion),
      ),
    );
  }

  function render({ playlists, servers }) {
    hint.textContent = servers.length
      ? "Press Playlist on any list of artists. Tagaura changes only the playlists listed here."
      : "Playlists need a music server, which the operator connects in the set-up.";
    setChildren(list, playlists.map(renderRow));
  }
  const reload = () => apiGet("playlists", { listener }).then(render);

  await reload();
  return h("section.panel.stack", h("h2", "Playlists"), hint, list, status.elements);
}
