// Entry point: initialises the shared header and footer, then renders the current page's module.

import {
  openSignInDialog,
  renderSignInPage,
  signInFromUrl,
  signOut,
} from "./components/sign-in.js";
import { createSiteSearch } from "./components/site-search.js";
import { renderError, showQueuedToast } from "./components/status-messages.js";
import { apiGet } from "./core/api.js";
import { fetchCatalogueInfo } from "./core/catalogue.js";
import { h, setChildren } from "./core/dom.js";
import { renderMessage } from "./core/format.js";
import {
  getSession,
  getToken,
  isOperator,
  isSignedIn,
  setSession,
  watchSignOut,
} from "./core/session.js";

/** These pages must render even when the index is unavailable. */
const PAGES_WITHOUT_INDEX = ["admin", "reference", "setup", "join"];

const mainElement = document.getElementById("main");
const pageName = document.body.dataset.page;

/** Make `button` toggle the colour scheme, and persist the choice in localStorage. */
function initThemeToggle(button) {
  const root = document.documentElement;
  const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () =>
    root.dataset.theme ? root.dataset.theme === "dark" : darkSchemeQuery.matches;
  button.ariaPressed = isDark();
  button.onclick = () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    localStorage.setItem("tagaura.theme", root.dataset.theme);
    button.ariaPressed = isDark();
  };
}

/** Set the header's account link and the footer's sign-in button for the current session. */
function initAccountControls() {
  const [link, button] = ["account-link", "account"].map((id) => document.getElementById(id));
  const path = isOperator() ? "admin" : "account";
  link.href = path;
  link.textContent = isOperator() ? "Admin" : isSignedIn() ? "Account" : "Sign in";
  link.ariaCurrent = path === pageName ? "page" : null;
  button.textContent = isSignedIn() ? "Sign out" : "Sign in";
  button.onclick = isSignedIn() ? signOut : openSignInDialog;
  button.hidden = getSession().proxied;
  // A page from the back/forward cache must not show the data of an earlier session.
  const token = getToken();
  addEventListener(
    "pageshow",
    ({ persisted }) => persisted && getToken() !== token && location.reload(),
  );
}

function showCatalogueNotice(catalogue) {
  const notice = document.getElementById("notice");
  notice.hidden = !catalogue?.notes.length || pageName === "setup";
  setChildren(
    notice,
    catalogue?.notes.map(renderMessage),
    catalogue?.starter &&
      isOperator() &&
      h("a", { href: "setup" }, "Set Tagaura up in the browser"),
  );
}

async function renderPage() {
  const [pageModule] = await Promise.all([
    import(`./pages/${pageName}.js`),
    // A Solr query node cannot check a listener, but serves them as it does anybody.
    apiGet("session").then(setSession, (error) => error.status === 421 || Promise.reject(error)),
  ]);
  initAccountControls();
  if (getSession().sign_in_required && !isSignedIn()) {
    document.getElementById("search").hidden = true;
    if (pageName === "join") return pageModule.default();
    return renderSignInPage(["admin", "setup"].includes(pageName) ? "token" : "password");
  }
  const catalogue = await fetchCatalogueInfo().catch((error) => {
    if (PAGES_WITHOUT_INDEX.includes(pageName)) return null;
    throw error;
  });
  showCatalogueNotice(catalogue);
  return pageModule.default(new URLSearchParams(location.search), catalogue);
}

initThemeToggle(document.getElementById("theme"));
setChildren(document.getElementById("search"), createSiteSearch());
watchSignOut(() => {
  if (!isSignedIn()) return;
  setChildren(mainElement);
  location.replace("./");
});
addEventListener("hashchange", async () => (await signInFromUrl()) && location.reload());
await signInFromUrl();

try {
  if ("starting" in document.body.dataset) {
    const { showStartProgress } = await import("./components/start-progress.js");
    await showStartProgress(mainElement);
  }
  setChildren(mainElement, await renderPage());
  showQueuedToast();
} catch (error) {
  setChildren(mainElement, renderError(error, { headingTag: "h1" }));
}
