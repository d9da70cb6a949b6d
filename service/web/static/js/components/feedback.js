// Submission of a stored listener's feedback: likes, dislikes and blocks.

import { apiPost } from "../core/api.js";
import { showErrorToast, showToast } from "./status-messages.js";

const CONFIRMATION_LABELS = { like: "Liked", dislike: "Disliked", block: "Blocked" };

/** Store `feedback` on `artist`, or take it back. Resolve to the listener's new state. */
export const sendFeedback = (listener, artist, feedback, { isUndo = false } = {}) =>
  feedback === "block"
    ? apiPost("listener/blocklist", { listener, artists: [artist], remove: isUndo })
    : apiPost("listener/events", {
        listener,
        events: [{ artist, kind: isUndo ? "neutral" : feedback }],
        create: false,
      });

/**
 * Post `feedback` on an artist and show a toast with an undo button. `onChange()` is called after
 * the submission and after an undo.
 */
export function submitFeedback(listener, { id, name }, feedback, onChange) {
  const sendRequest = (isUndo) => sendFeedback(listener, id, feedback, { isUndo });
  const undoFeedback = () => sendRequest(true).then(onChange, showErrorToast);
  sendRequest(false).then(() => {
    showToast(`${CONFIRMATION_LABELS[feedback]} ${name} for ${listener}.`, undoFeedback);
    onChange();
  }, showErrorToast);
}
