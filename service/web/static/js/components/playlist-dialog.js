// The button and dialog that turn the current ranking into a playlist of owned tracks.

import { apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatCount } from "../core/format.js";
import { getOwnListener, isSignedIn } from "../core/session.js";
import { buildUrl } from "../core/urls.js";
import { createSelect } from "./controls.js";
import { openDialog } from "./dialog.js";
import { downloadFile } from "./export.js";
import { createActionStatus, createField, createForm } from "./form.js";

const MAX_NAME_LENGTH = 200;
const TRACK_COUNTS = [25, 50, 100, 200].map((count) => [count, formatCount(count, "track")]);
const REFRESH_INTERVALS = [
  ["", "Never"],
  [24, "Every day"],
  [168, "Every week"],
];

const renderTracks = (tracks) =>
  h(
    "ol.playlist-tracks",
    { "aria-label": "Tracks", tabindex: 0 },
    tracks.map(({ title, artist }) => h("li", h("strong", title), h("small", artist))),
  );

function describeTracks(tracks) {
  const artistCount = new Set(tracks.map((track) => track.artist_id)).size;
  return `${formatCount(tracks.length, "track")} by ${formatCount(artistCount, "artist")}`;
}

function openPlaylistDialog({ name: defaultName, ...ranking }) {
  const name = createField("Name", {
    value: defaultName?.slice(0, MAX_NAME_LENGTH),
    required: true,
    maxlength: MAX_NAME_LENGTH,
  });
  const length = createSelect("Length", TRACK_COUNTS);
  const refresh = createSelect("Refresh it", REFRESH_INTERVALS);
  const [status, resultSlot] = [createActionStatus(), h(".stack")];
  const listener = ranking.listener ?? getOwnListener();
  length.setValue(50);

  const buildRequest = () => ({
    ...ranking,
    listener,
    include_history: Boolean(ranking.listener),
    name: name.input.value,
    tracks: Number(length.getValue()),
  });

  async function savePlaylist() {
    const request = { ...buildRequest(), refresh_hours: Number(refresh.getValue()) || null };
    const renderLink = (text) => h("p", h("a", { href: buildUrl("music", { listener }) }, text));
    const { tracks } = await apiPost("playlists", request).catch((error) => {
      if (error.status === 403 && error.field === "server")
        setChildren(resultSlot, renderLink("Connect your account"));
      throw error;
    });
    setChildren(resultSlot, renderTracks(tracks), renderLink("All playlists"));
    return `Saved ${describeTracks(tracks)}. Open your music app to play it.`;
  }

  async function downloadPlaylist() {
    const playlist = await apiPost("playlists/m3u", buildRequest());
    downloadFile(`${playlist.name}.m3u8`, "audio/mpegurl", playlist.m3u);
    setChildren(resultSlot, renderTracks(playlist.tracks));
    return `Downloaded ${describeTracks(playlist.tracks)}.`;
  }

  const busyText = "Asking your music server…";
  openDialog(
    "Make a playlist",
    h(
      "p.hint",
      "It mixes the best matches that you own, and favours tracks that you star and play.",
    ),
    createForm([name.element, h(".field-pair", length.element, refresh.element)], {
      submitText: "Save to your music server",
      busyText,
      onSubmit: savePlaylist,
      status,
      actions: createButton(
        "Download M3U",
        () => name.input.reportValidity() && status.run(downloadPlaylist, busyText),
        { iconName: "download" },
      ),
    }),
    resultSlot,
  );
}

/**
 * Create the button, or return false if nobody is signed in. `getRequest()` returns a default
 * `name`, the `ranking` ("steer" or "recommend") and that route's request body.
 */
export const createPlaylistButton = (getRequest, variant = "") =>
  isSignedIn() &&
  createButton("Playlist", () => openPlaylistDialog(getRequest()), { variant, iconName: "play" });
