// The panels of a listener's accounts on a music server and on ListenBrainz.

import { createActionStatus, createField, createForm } from "../components/form.js";
import { apiDelete, apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { capitalise, formatCount, formatTimestamp } from "../core/format.js";
import { isOperator } from "../core/session.js";

const POLL_INTERVAL_MS = 3000;
const FORWARDING_SERVICE = "listenbrainz";

function describeConnection({ service, last_success: lastSuccess, queued }) {
  const time = lastSuccess && formatTimestamp(lastSuccess);
  if (service !== FORWARDING_SERVICE)
    return time ? `Play counts and stars were read ${time}.` : "Not read yet.";
  const queueText = queued ? ` ${formatCount(queued, "play")} waiting.` : "";
  return `${time ? `Last forwarded ${time}.` : "Nothing forwarded yet."}${queueText}`;
}

/** Create the form that connects `service`. `onChange(response)` receives the new state. */
function createConnectionForm(listener, service, onChange) {
  const isForwarding = service === FORWARDING_SERVICE;
  const status = createActionStatus();
  const user = !isForwarding && createField("User", { required: true, autocomplete: "off" });
  const secret = createField(isForwarding ? "ListenBrainz user token" : "Password", {
    type: "password",
    required: service !== "jellyfin",
    autocomplete: "new-password",
  });
  const connect = (credentials) =>
    apiPost("listener/connections", { listener, service, ...credentials }).then(onChange);
  return createForm(user ? h(".field-pair", user.element, secret.element) : secret.element, {
    submitText: isForwarding ? "Start forwarding" : "Connect",
    busyText: "Checking…",
    onSubmit: () => connect({ user: user ? user.input.value : null, secret: secret.input.value }),
    status,
    actions:
      user &&
      isOperator() &&
      createButton("Use the account from the set-up", () => status.run(connect, "Checking…")),
  });
}

function createConnectionPanel(initialState, service) {
  const { listener, hosts } = initialState;
  const isForwarding = service === FORWARDING_SERVICE;
  const [body, details, status] = [h(".stack"), h("div"), createActionStatus()];
  const path = "listener/connections";
  let [isConnected, pollTimer] = [undefined, undefined];

  const createAction = (text, sendRequest) =>
    createButton(text, () => status.run(() => sendRequest().then(render)), { variant: ".small" });
  const actions = h(
    ".row",
    createAction(isForwarding ? "Send now" : "Read now", () =>
      apiPost(`${path}/sync`, { listener, service }),
    ),
    createAction(isForwarding ? "Stop forwarding" : "Disconnect", () =>
      apiDelete(path, { listener, service }),
    ),
  );

  function render({ connections }) {
    const connection = connections.find((entry) => entry.service === service);
    if (isConnected !== Boolean(connection)) {
      isConnected = Boolean(connection);
      const createContent = () => createConnectionForm(listener, service, render);
      setChildren(body, connection ? [details, actions, status.elements] : createContent());
    }
    clearTimeout(pollTimer);
    if (!connection) return;
    setChildren(
      details,
      h("p", "Connected as ", h("strong", connection.user ?? "the account from the set-up"), "."),
      h("p.hint", describeConnection(connection)),
      connection.error && [
        h("p.error-message", connection.error),
        h(
          "details",
          h("summary", "Enter the credentials again"),
          createConnectionForm(listener, service, render),
        ),
      ],
    );
    if (!connection.error) pollTimer = setTimeout(pollStatus, POLL_INTERVAL_MS);
  }
  const pollStatus = () => apiGet(path, { listener }).then(render, () => clearTimeout(pollTimer));

  render(initialState);
  const [title, hint] = isForwarding
    ? [
        "Forward to ListenBrainz",
        `If your player can scrobble to one address only, Tagaura passes each play on to ${hosts[service]}.`,
      ]
    : [
        `Your ${capitalise(service)} account`,
        `Tagaura reads your play counts and stars from ${hosts[service]}, and saves your playlists in this account.`,
      ];
  return h("section.panel.stack", h("h2", title), h("p.hint", hint), body);
}

/** Return `{ serverPanels, forwardingPanel }`, with one panel for each configured service. */
export async function createConnectionPanels(listener) {
  const state = await apiGet("listener/connections", { listener });
  const servers = Object.keys(state.hosts).filter((service) => service !== FORWARDING_SERVICE);
  return {
    serverPanels: servers.map((service) => createConnectionPanel(state, service)),
    forwardingPanel: createConnectionPanel(state, FORWARDING_SERVICE),
  };
}
