// The panel of blocked artists in the page state, and of the feedback stored for a listener.

import { apiGet } from "../core/api.js";
import { fetchArtist } from "../core/catalogue.js";
import { createButton, createKeyedList, h, setChildren, setText } from "../core/dom.js";
import { createLoader } from "../core/loader.js";
import { setMembership } from "../core/store.js";
import { showErrorToast } from "./status-messages.js";
import { renderStoredFeedback } from "./stored-feedback.js";

/** Create the panel, with a button that takes back each entry. */
export function createBlocklistPanel(store) {
  const list = h("ul.row.blocklist");
  const [heading, listenerHint, storedFeedback] = [
    h("h2.label", "Blocked"),
    h("p.hint"),
    h(".stack.stored-feedback"),
  ];
  const element = h("section.stack", listenerHint, heading, list, storedFeedback);
  let listener = null;

  function createChip(id) {
    const item = h("li");
    const unblockArtist = () => store.update((state) => setMembership(state.exclude, id, false));
    const appendButton = (text) =>
      item.append(
        createButton(text, unblockArtist, {
          variant: ".small",
          iconName: "cross",
          label: `Unblock ${text}`,
        }),
      );
    fetchArtist(id).then(
      (artist) => appendButton(artist.name),
      () => appendButton(id),
    );
    return { element: item };
  }

  const reconcile = createKeyedList(list, (id) => id, createChip);

  const loadStoredFeedback = createLoader({
    load: () => listener && apiGet("listener", { listener }),
    onSuccess: (profile) =>
      setChildren(storedFeedback, profile && renderStoredFeedback(profile, reload, "h2")),
    onError: showErrorToast,
  });

  function reload() {
    loadStoredFeedback();
    store.refresh();
  }

  return {
    element,
    /** Reload the stored feedback and the results after the listener's feedback changes. */
    reload,
    setState(state) {
      if (listener !== state.listener) {
        listener = state.listener;
        loadStoredFeedback();
      }
      const { size } = reconcile(state.exclude);
      setText(listenerHint, listener ? `Likes, dislikes and blocks are kept for ${listener}.` : "");
      heading.hidden = list.hidden = !size;
      element.hidden = !size && !listener;
    },
  };
}
