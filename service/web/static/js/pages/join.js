// The page of an invitation's link, on which a listener chooses a password.

import { createCheckbox, createField, createForm } from "../components/form.js";
import { createNewPasswordField } from "../components/password-field.js";
import { describeBrowser, takeFragmentSecret } from "../components/sign-in.js";
import { renderEmptyState } from "../components/status-messages.js";
import { apiPost } from "../core/api.js";
import { h } from "../core/dom.js";
import { storeToken } from "../core/session.js";

const renderFailure = (text) =>
  renderEmptyState(
    "This invitation can’t be used",
    text,
    h("a.button", { href: "account" }, "Sign in"),
    { headingTag: "h1" },
  );

export default async function renderJoinPage() {
  addEventListener("hashchange", () => location.hash.includes("invitation=") && location.reload());
  const invitation = takeFragmentSecret("invitation");
  if (!invitation) return renderFailure("Open the whole link that you were sent, once more.");
  let listener;
  try {
    ({ listener } = await apiPost("invitations/check", { invitation }));
  } catch (error) {
    return renderFailure(error.message);
  }
  const name = createField("Name", { value: listener, readonly: true, autocomplete: "username" });
  const password = createNewPasswordField("Choose a password");
  const persist = createCheckbox("Stay signed in on this device");
  async function acceptInvitation() {
    const body = { invitation, password: password.input.value, label: describeBrowser() };
    const { token } = await apiPost("invitations/accept", body);
    storeToken(token, { persist: persist.input.checked });
    location.assign("account");
  }
  return h(
    "section.panel.stack.narrow",
    h("h1.headline", "Welcome, ", h("em", listener)),
    h(
      "p.hint",
      "Your plays and likes are hidden from the other listeners. Whoever runs this server can see them.",
    ),
    createForm([name.element, password.element, persist.element], {
      submitText: "Join",
      onSubmit: acceptInvitation,
    }),
    h(
      "p.hint",
      "Replacing a password signs out your other browsers, and revokes your device tokens and your feed’s address.",
    ),
  );
}
