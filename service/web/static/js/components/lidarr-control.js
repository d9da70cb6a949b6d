// Whether an artist is owned or monitored, and the button that adds it to Lidarr.

import { apiGet, apiPost } from "../core/api.js";
import { createButton, createIcon, h, setChildren } from "../core/dom.js";
import { isSignedIn } from "../core/session.js";
import { showErrorToast } from "./status-messages.js";

const MAX_BATCH_SIZE = 100;
/** The rows that a slider drag creates within this interval share one request. */
const BATCH_DELAY_MS = 200;
const STATE_LABELS = { owned: "Owned", monitored: "Monitored", unmonitored: "Not monitored" };

/** The controls whose status is not requested yet, as `[artist id, element]`. */
const pendingControls = [];
/** `[status, canAdd]` by artist id, so that a row that returns to a list needs no request. */
const statusCache = new Map();

function renderStatus(element, status, canAdd) {
  const { id, name, mbid, state } = status;
  statusCache.set(id, [status, canAdd]);
  async function addArtist({ currentTarget: button }) {
    if (button.ariaDisabled) return;
    button.ariaDisabled = true;
    try {
      renderStatus(element, await apiPost("lidarr/artists", { artist: id }), canAdd);
      element.focus({ preventScroll: true });
    } catch (error) {
      button.ariaDisabled = null;
      showErrorToast(error);
    }
  }
  const buttonOptions = { variant: ".small", iconName: "plus", label: `Send to Lidarr: ${name}` };
  setChildren(
    element,
    state === "missing"
      ? canAdd && mbid && createButton("Send to Lidarr", addArtist, buttonOptions)
      : h(
          "span.library-state",
          state !== "unmonitored" && createIcon("check"),
          STATE_LABELS[state],
        ),
  );
}

async function loadStatuses() {
  const controls = pendingControls.splice(0, MAX_BATCH_SIZE);
  const ids = [...new Set(controls.map(([id]) => id))];
  const response = await apiGet("lidarr/artists", { artist: ids });
  for (const [id, element] of controls)
    renderStatus(element, response.results[ids.indexOf(id)], response.can_add);
}

/** Create the control of the artist `id`. Controls that are created together share one request. */
export function createLidarrControl(id) {
  const element = h("span.lidarr-control", { tabindex: -1 });
  if (statusCache.has(id)) renderStatus(element, ...statusCache.get(id));
  else if (isSignedIn() && pendingControls.push([id, element]) % MAX_BATCH_SIZE === 1)
    setTimeout(() => loadStatuses().catch(showErrorToast), BATCH_DELAY_MS);
  return element;
}
