// The panels of the addresses that other programs use: the scrobbling API and the Atom feed.

import { createDeviceTokenForm, SHOWN_ONCE_HINT } from "../components/device-token-form.js";
import { createActionStatus, createCopyField } from "../components/form.js";
import { apiDelete, apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";

export function createScrobblingPanel(listener) {
  const { form, tokenSlot } = createDeviceTokenForm(listener, "Name the player");
  return h(
    "section.panel.stack",
    h("h2", "Send your plays"),
    h("p.hint", "Give any player that scrobbles to ListenBrainz this address and a token."),
    createCopyField(
      "ListenBrainz address",
      new URL("1/", location).href,
      "Navidrome calls it ListenBrainz.BaseURL. Some players add “/1/” themselves.",
    ),
    form,
    tokenSlot,
  );
}

export async function createFeedPanel(listener) {
  const [urlSlot, status] = [h("div"), createActionStatus()];
  function render({ active, url }) {
    setChildren(urlSlot, url && createCopyField("Feed address", url, SHOWN_ONCE_HINT));
    createFeedButton.textContent = active ? "Replace the address" : "Make a feed address";
    revokeButton.hidden = !active;
  }
  const createAction = (text, sendRequest) =>
    createButton(text, () => status.run(() => sendRequest().then(render)));
  const createFeedButton = createAction("", () => apiPost("listener/feed", { listener }));
  const revokeButton = createAction("Revoke", () => apiDelete("listener/feed", { listener }));
  render(await apiGet("listener/feed", { listener }));
  return h(
    "section.panel.stack",
    h("h2", "Weekly feed"),
    h("p.hint", "Get “New this week” in a feed reader. Anyone with the address can read it."),
    h(".row", createFeedButton, revokeButton),
    urlSlot,
    status.elements,
  );
}
