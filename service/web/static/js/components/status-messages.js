// Loading, empty and error states, and toast notifications.

import { ApiError } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { renderMessage } from "../core/format.js";
import { buildStorageKey } from "../core/session.js";
import { parseWeightedName } from "../core/urls.js";
import { openSignInDialog } from "./sign-in.js";

export const renderLoading = () =>
  h(".loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"), h("i"));

export const renderEmptyState = (title, text, actions, { headingTag = "h3", role } = {}) =>
  h(
    ".empty-state",
    { role },
    h(headingTag, title),
    text && renderMessage(text),
    h(".row", actions),
  );

const TITLES_BY_STATUS = new Map([
  [0, "The server can’t be reached"],
  [400, "That can’t be done as asked"],
  [401, "Sign in to see this"],
  [403, "This isn’t yours to see"],
  [404, "Not in this catalogue"],
  [413, "That is too large"],
  [503, "Not ready just now"],
]);

/** Return the current URL with its `[name, value]` parameters passed through `editParams`. */
const buildEditedUrl = (editParams) =>
  `${location.pathname}?${new URLSearchParams(editParams([...new URLSearchParams(location.search)]))}`;

/** Return links to the current URL with the unknown name replaced by each suggestion. */
function renderSuggestionLinks({ field, value: unknownName, suggestions = [] }) {
  const isUnknown = ([name, value]) =>
    unknownName ? [value, parseWeightedName(value)[0]].includes(unknownName) : name === field;
  if (![...new URLSearchParams(location.search)].some(isUnknown)) return [];
  const replaceName = ([name, value], suggestion) => [
    name,
    suggestion + value.slice((unknownName ?? value).length),
  ];
  return suggestions.map((suggestion) => {
    const href = buildEditedUrl((params) =>
      params.map((param) => (isUnknown(param) ? replaceName(param, suggestion) : param)),
    );
    return h("a.button", { href }, suggestion);
  });
}

/**
 * Render `error` with its recovery actions: suggested names, the URL without an invalid parameter,
 * sign-in, retry, or the home page if the error is all that the page shows.
 */
export function renderError(error, { headingTag, onRetry = () => location.reload() } = {}) {
  if (!(error instanceof ApiError)) reportError(error);
  const actions = renderSuggestionLinks(error);
  let text = error.message;
  const paramName = error.field?.split(".")[0];
  if (actions.length) text = text.replace(/ Did you mean .*/s, " Did you mean one of these?");
  if (error.status === 400 && new URLSearchParams(location.search).has(paramName)) {
    if (text.startsWith("Bad `")) text = `The address gives \`${paramName}\` an unusable value.`;
    const href = buildEditedUrl((params) => params.filter(([name]) => name !== paramName));
    actions.push(h("a.button.primary", { href }, "Continue without it"));
  }
  if (error.status === 401) {
    text = "This belongs to a listener, or to whoever runs this server.";
    actions.push(createButton("Sign in", openSignInDialog, { variant: ".primary" }));
  } else if (!error.status || error.status >= 429) actions.push(createButton("Try again", onRetry));
  if (!actions.length && headingTag === "h1")
    actions.push(h("a.button", { href: "./" }, "Go to the home page"));
  const title = TITLES_BY_STATUS.get(error.status) ?? "Something went wrong";
  return renderEmptyState(title, text, actions, { headingTag, role: "alert" });
}

let toastTimer;

/** Show a notification for 8 seconds, with an undo button if `onUndo` is given. */
export function showToast(text, onUndo) {
  const container = document.getElementById("toast");
  const handleUndo = () => {
    setChildren(container);
    onUndo();
  };
  setChildren(
    container,
    renderMessage(text),
    onUndo && createButton("Undo", handleUndo, { variant: ".small" }),
  );
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setChildren(container), 8000);
}

export const showErrorToast = (error) => showToast(error.message);

const QUEUED_TOAST_KEY = buildStorageKey("toast");

/** Show `text` on the next page that this tab opens. */
export const queueToast = (text) => sessionStorage.setItem(QUEUED_TOAST_KEY, text);

export function showQueuedToast() {
  try {
    const text = sessionStorage.getItem(QUEUED_TOAST_KEY);
    sessionStorage.removeItem(QUEUED_TOAST_KEY);
    if (text) showToast(text);
  } catch {
    // Storage access is blocked by the browser's settings.
  }
}
