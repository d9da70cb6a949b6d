// Signing in with a password, a token or the URL that `tagaura serve` prints, and signing out.

import { apiDelete, apiPost, fetchJson } from "../core/api.js";
import { h, setChildren } from "../core/dom.js";
import { renderMessage } from "../core/format.js";
import { clearSession, getSession, storeToken } from "../core/session.js";
import { replaceUrl } from "../core/urls.js";
import { createRadioGroup } from "./controls.js";
import { openDialog } from "./dialog.js";
import { createCheckbox, createField, createForm } from "./form.js";

const INVALID_TOKEN_MESSAGE = "That is not this server’s token.";
/** The first match names the browser: most user agents also contain the names below their own. */
const BROWSER_PATTERNS = {
  Edge: /Edg/,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrom|CriOS/,
  Safari: /Safari/,
};

/** Return a label for this browser's session, such as "Firefox on Android". */
export function describeBrowser() {
  const { userAgent } = navigator;
  const [name] = Object.entries(BROWSER_PATTERNS).find(([, pattern]) =>
    pattern.test(userAgent),
  ) ?? ["A browser"];
  const system = ["Android", "iPhone", "iPad", "Windows", "Mac", "Linux"].find((text) =>
    userAgent.includes(text),
  );
  return system ? `${name} on ${system}` : name;
}

/** Return the session that `token` opens, or throw if the server does not accept it. */
async function checkToken(token) {
  const session =
    /^[ -~]+$/.test(token) && (await fetchJson("api/v1/session", { bearerToken: token }));
  if (!session || session.proxied || !(session.operator || session.listener)) {
    throw new Error(INVALID_TOKEN_MESSAGE);
  }
  return session;
}

/** Remove the parameter `name` from the URL's fragment, and return its value or null. */
export function takeFragmentSecret(name) {
  const secret = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get(name);
  if (secret !== null) replaceUrl(location.pathname + location.search);
  return secret;
}

/**
 * Sign in with the URL's `#token=…`, and return whether that succeeded. Only the operator's token
 * is accepted, so that a listener's link cannot sign somebody else in to that listener's account.
 */
export async function signInFromUrl() {
  const token = takeFragmentSecret("token");
  if (token === null) return false;
  try {
    if (!(await checkToken(token)).operator) throw new Error(INVALID_TOKEN_MESSAGE);
  } catch (error) {
    openDialog("Sign in", h("p.error-message", error.message), createSignInForm("token"));
    return false;
  }
  storeToken(token);
  return true;
}

function createPasswordForm() {
  const name = createField("Name", { required: true, autocomplete: "username" });
  const password = createField("Password", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const persist = createCheckbox("Stay signed in on this device");
  const hint = h(
    "p.hint",
    "No account, or a forgotten password? Ask whoever runs this server for an invitation.",
  );
  async function signIn() {
    const body = {
      name: name.input.value,
      password: password.input.value,
      label: describeBrowser(),
    };
    storeToken((await apiPost("session", body)).token, { persist: persist.input.checked });
    location.reload();
  }
  return [
    createForm([name.element, password.element, persist.element], {
      submitText: "Sign in",
      onSubmit: signIn,
    }),
    hint,
  ];
}

function createTokenForm() {
  const token = createField("Token", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const persist = createCheckbox("Stay signed in on this device");
  const instructions = renderMessage(
    "Open the link that `tagaura serve` printed, or paste the token: it is `TAGAURA_TOKEN`, " +
      "or else in the file `token` in the data directory.",
  );
  async function signIn() {
    await checkToken(token.input.value.trim());
    storeToken(token.input.value.trim(), { persist: persist.input.checked });
    location.reload();
  }
  return createForm([instructions, token.element, persist.element], {
    submitText: "Sign in",
    onSubmit: signIn,
  });
}

/** Create the sign-in form. `initialMethod` is "password" or "token". */
export function createSignInForm(initialMethod = "password") {
  const container = h(".stack");
  const showForm = (method) =>
    setChildren(container, method === "token" ? createTokenForm() : createPasswordForm());
  const methods = [
    ["password", "Listener"],
    ["token", "Operator"],
  ];
  const methodControl = createRadioGroup("Sign in as", methods, showForm);
  methodControl.setValue(initialMethod);
  showForm(initialMethod);
  return h(".stack", methodControl.element, container);
}

export const openSignInDialog = () => openDialog("Sign in", createSignInForm());

export const renderSignInPage = (initialMethod) =>
  h("section.panel.stack.narrow", h("h1", "Sign in"), createSignInForm(initialMethod));

/** End the session on the server, and clear it from every tab even if the server is unreachable. */
export async function signOut() {
  const request = getSession().token_id && apiDelete("session").catch(() => null);
  clearSession();
  setChildren(document.getElementById("main"));
  await request;
  location.assign("./");
}
