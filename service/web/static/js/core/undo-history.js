// Persistence of a page's undo stack, so that it survives a reload, Back and a link from a page.

import { buildStorageKey } from "./session.js";

const MAX_SAVED_STEPS = 50;
const HANDOFF_KEY = buildStorageKey("undo");

/** Store the most recent states of `undoStack` in the current history entry. */
export const saveUndoStack = (undoStack) =>
  history.replaceState({ undoStack: undoStack.slice(-MAX_SAVED_STEPS) }, "");

/** Make `previousState` the state to which the page at `url` can undo, when it next opens. */
export function passUndoState(url, previousState) {
  const handoff = { href: new URL(url, location).href, undoStack: [previousState] };
  try {
    sessionStorage.setItem(HANDOFF_KEY, JSON.stringify(handoff));
  } catch {
    // Storage access is blocked by the browser's settings.
  }
}

function takeHandoff() {
  try {
    const handoff = JSON.parse(sessionStorage.getItem(HANDOFF_KEY));
    sessionStorage.removeItem(HANDOFF_KEY);
    return handoff?.href === location.href ? handoff : null;
  } catch {
    return null; // storage access is blocked by the browser's settings
  }
}

/** Return the undo stack of the current history entry, or the one passed by the previous page. */
export function loadUndoStack() {
  const { undoStack = [] } = history.state ?? takeHandoff() ?? {};
  saveUndoStack(undoStack);
  return undoStack;
}
