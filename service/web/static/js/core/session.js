// The caller's token and identity. The token is never a cookie, so cross-site requests lack it.

/** Return a storage key scoped to the path prefix, since servers may share an origin. */
export const buildStorageKey = (name) => `tagaura.${name}:${new URL(".", location).pathname}`;

const TOKEN_KEY = buildStorageKey("token");
/** localStorage has the time of the last sign-out in any tab; sessionStorage the last one seen. */
const SIGN_OUT_KEY = buildStorageKey("sign-out");

let session = { listener: null, operator: false };

/** Return the response of `GET /api/v1/session`, which is fetched before a page is rendered. */
export const getSession = () => session;
export const setSession = (response) => (session = response);
export const isOperator = () => session.operator;
export const getOwnListener = () => session.listener;
export const isSignedIn = () => session.operator || session.listener !== null;

export function getToken() {
  try {
    return sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
  } catch {
    return null; // storage access is blocked by the browser's settings
  }
}

export const isTokenPersisted = () => localStorage.getItem(TOKEN_KEY) !== null;

/** Store `token` in sessionStorage, or in localStorage if `persist` is set. */
export function storeToken(token, { persist = false } = {}) {
  clearToken();
  (persist ? localStorage : sessionStorage).setItem(TOKEN_KEY, token);
}

export function clearToken() {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
}

/** Delete this tab's token and private data, and signal every other tab to do the same. */
export function clearSession() {
  clearToken();
  localStorage.setItem(SIGN_OUT_KEY, Date.now());
  applySignOut();
}

/** Clear this tab's storage if a sign-out has happened since it last checked. */
function applySignOut() {
  const signOutTime = localStorage.getItem(SIGN_OUT_KEY);
  if (signOutTime === sessionStorage.getItem(SIGN_OUT_KEY)) return;
  const ownKeys = Object.keys(sessionStorage).filter(
    (key) => key === buildStorageKey(/^tagaura\.([^:]*):/.exec(key)?.[1]),
  );
  for (const key of ownKeys) sessionStorage.removeItem(key);
  if (signOutTime) sessionStorage.setItem(SIGN_OUT_KEY, signOutTime);
}

/**
 * Call `onSignOut()` after a sign-out in another tab, or when this page returns from the
 * back/forward cache after one.
 */
export function watchSignOut(onSignOut) {
  let initialTime;
  try {
    applySignOut();
    initialTime = localStorage.getItem(SIGN_OUT_KEY);
  } catch {
    return; // without storage there is no session
  }
  const checkSignOut = () => {
    if (localStorage.getItem(SIGN_OUT_KEY) === initialTime) return;
    applySignOut();
    onSignOut();
  };
  addEventListener("storage", checkSignOut);
  addEventListener("pageshow", checkSignOut);
}
