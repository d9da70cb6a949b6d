// The account page's panel of devices and sessions, and the form that changes the password.

import { createDeviceTokenForm } from "../components/device-token-form.js";
import { createField, createForm } from "../components/form.js";
import { createNewPasswordField } from "../components/password-field.js";
import { describeBrowser } from "../components/sign-in.js";
import { showErrorToast } from "../components/status-messages.js";
import { apiDelete, apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatDate } from "../core/format.js";
import { isRepeatedClick } from "../core/repeated-click.js";
import { getOwnListener, getSession, isTokenPersisted, storeToken } from "../core/session.js";

const DEFAULT_LABELS = {
  device: "A device",
  session: "A browser",
  invitation: "An open invitation",
};

function describeToken({ kind, created, last_used: lastUsed, expires }) {
  if (kind === "invitation") return `Works until ${formatDate(expires)}`;
  const usage = lastUsed ? `last used ${formatDate(lastUsed)}` : "never used";
  return `${kind === "device" ? "Token made" : "Signed in"} ${formatDate(created)}, ${usage}`;
}

function createPasswordForm(listener) {
  const current = createField("Current password", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const replacement = createNewPasswordField("New password");
  async function changePassword() {
    const { token, id } = await apiPost("listener/password", {
      listener,
      current_password: current.input.value,
      new_password: replacement.input.value,
      label: describeBrowser(),
    });
    storeToken(token, { persist: isTokenPersisted() });
    getSession().token_id = id;
    current.input.value = replacement.input.value = "";
  }
  return { fields: [current.element, replacement.element], changePassword };
}

export async function createDevicesPanel(listener) {
  const list = h("ul.entry-list", { "aria-label": "Devices" });
  const { form, tokenSlot } = createDeviceTokenForm(listener, "Name a device", () => reload());

  function renderRow(token) {
    const name = token.label || DEFAULT_LABELS[token.kind];
    const revokeToken = () =>
      apiDelete("listener/tokens", { listener, id: token.id }).then((response) => {
        setChildren(tokenSlot);
        render(response);
      }, showErrorToast);
    return h(
      "li",
      h("div", h("strong", name), h("small", describeToken(token))),
      token.id === getSession().token_id
        ? h("span.badge", "This browser")
        : createButton("Revoke", (event) => isRepeatedClick(event) || revokeToken(), {
            variant: ".small",
            label: `Revoke ${name}`,
          }),
    );
  }

  function render(response) {
    setChildren(list, response.tokens.map(renderRow));
    return response;
  }
  const reload = () => apiGet("listener/tokens", { listener }).then(render);

  const { has_password: hasPassword } = await reload();
  const { fields, changePassword } = createPasswordForm(listener);
  const handlePasswordSubmit = () =>
    changePassword()
      .then(reload)
      .then(
        () =>
          "The password is changed. Other browsers are signed out, and your devices and feed reader need new tokens.",
      );
  return h(
    "section.panel.stack",
    h("h2", "Devices"),
    h("p.hint", "Give each player its own token, so that you can revoke one without the others."),
    list,
    form,
    tokenSlot,
    hasPassword &&
      listener === getOwnListener() &&
      h(
        "details",
        h("summary", "Change the password"),
        createForm(fields, { submitText: "Change the password", onSubmit: handlePasswordSubmit }),
      ),
  );
}
