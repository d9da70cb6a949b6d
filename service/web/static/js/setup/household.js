// The set-up step that invites listeners, lists their accounts, and can require sign-in.

import { createCheckbox, createCopyField, createField, createForm } from "../components/form.js";
import { showErrorToast } from "../components/status-messages.js";
import { apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatCount, formatDate } from "../core/format.js";
import { buildUrl } from "../core/urls.js";

const LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"];

function describeAccount({ has_password: hasPassword, invited, last_used: lastUsed }) {
  const state = hasPassword ? "Has joined" : invited ? "Invited" : "Has no password";
  return [
    state,
    hasPassword && invited && "has a new link",
    lastUsed && `last seen ${formatDate(lastUsed)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function createSignInSwitch({ value, locked }) {
  const { element, input } = createCheckbox("Require sign-in for everything, even browsing", {
    checked: value,
    disabled: locked,
  });
  input.onchange = () =>
    apiPost("settings", { values: { require_sign_in: input.checked } }).catch((error) => {
      input.checked = !input.checked;
      showErrorToast(error);
    });
  return element;
}

/** Create the step's content. `setSummary(text)` marks the step as done, or with null as not. */
export async function createHouseholdStep({ setSummary }) {
  const [list, linkSlot] = [h("ul.entry-list", { "aria-label": "Accounts" }), h("div")];
  const name = createField("Name of a person to invite", {
    required: true,
    maxlength: 100,
    autocomplete: "off",
  });

  async function inviteListener(listener) {
    const invitation = await apiPost("invitations", { listener });
    // The browser's address is right even behind a proxy that the server does not know of.
    const url = new URL(`join${new URL(invitation.url).hash}`, location);
    const hint = [
      `It works once, until ${formatDate(invitation.expires)}.`,
      LOOPBACK_HOSTS.includes(url.hostname) &&
        " This address works only on this computer. For other devices, change the “host” setting and put the server’s own name in the link.",
    ];
    setChildren(linkSlot, createCopyField(`Link for ${invitation.listener}`, url.href, hint));
    name.input.value = "";
    await reload();
  }

  const renderRow = (account) =>
    h(
      "li",
      h(
        "div",
        h(
          "a",
          { href: buildUrl("account", { listener: account.listener }) },
          h("strong", account.listener),
        ),
        h("small", describeAccount(account)),
      ),
      createButton("New link", () => inviteListener(account.listener).catch(showErrorToast), {
        variant: ".small",
        label: `New link for ${account.listener}`,
      }),
    );

  async function reload() {
    const { accounts } = await apiGet("accounts");
    setChildren(list, accounts.map(renderRow));
    list.hidden = !accounts.length;
    setSummary(accounts.length ? `${formatCount(accounts.length, "account")}.` : null);
  }

  const [{ settings }] = await Promise.all([apiGet("settings"), reload()]);
  return [
    createForm(name.element, {
      submitText: "Invite",
      isInline: true,
      onSubmit: () => inviteListener(name.input.value.trim()),
    }),
    linkSlot,
    list,
    createSignInSwitch(settings.require_sign_in),
  ];
}
