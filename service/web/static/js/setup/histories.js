// The set-up step that stores history files for a listener.

import { createHistoryUpload } from "../account/history.js";
import { createField } from "../components/form.js";
import { apiGet } from "../core/api.js";
import { h, setChildren } from "../core/dom.js";
import { formatCount } from "../core/format.js";
import { buildStorageKey, getOwnListener } from "../core/session.js";
import { buildUrl } from "../core/urls.js";

const LISTENER_KEY = buildStorageKey("setup-listener");

/** Return the listener whose history this tab last stored, or else the caller's own, or null. */
export const getSetupListener = () => sessionStorage.getItem(LISTENER_KEY) ?? getOwnListener();

/** Create the step's content. `setSummary(text)` marks the step as done, or with null as not. */
export async function createHistoriesStep({ setSummary }) {
  const name = createField("Whose listening is it?", {
    value: getSetupListener(),
    maxlength: 100,
    autocomplete: "off",
    hint: "A new name becomes a private listener, whom you can invite in the next step.",
  });
  const reviewLink = h("p");

  function getListener() {
    if (name.input.value.trim()) return name.input.value.trim();
    name.input.focus();
    throw new Error("Type the listener’s name first.");
  }

  async function showListener(listener) {
    const profile = await apiGet("listener", { listener });
    sessionStorage.setItem(LISTENER_KEY, profile.name);
    setSummary(
      profile.artists
        ? `${profile.name} has ${formatCount(profile.plays, "play")} of ${formatCount(profile.artists, "artist")}.`
        : null,
    );
    setChildren(
      reviewLink,
      profile.unmatched.length > 0 &&
        h(
          "a",
          { href: buildUrl("account", { listener }) },
          "Check the names that matched no artist",
        ),
    );
  }

  // The listener may have been deleted since.
  if (getSetupListener())
    await showListener(getSetupListener()).catch(() => sessionStorage.removeItem(LISTENER_KEY));
  return [name.element, createHistoryUpload(getListener, showListener), reviewLink];
}
