// The set-up step that connects a music server. Stored credentials never reach the page.

import { createRadioGroup } from "../components/controls.js";
import { createActionStatus, createCheckbox, createField, createForm } from "../components/form.js";
import { apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatCount, renderMessage } from "../core/format.js";
import { createJobMonitor } from "./job-monitor.js";

/** The fields of each server, as `[setting name without the server's prefix, label, options]`. */
const SERVERS = {
  subsonic: {
    label: "Subsonic",
    description: "Navidrome, gonic, Supysonic and other Subsonic servers.",
    fields: [
      ["url", "Address", { placeholder: "http://localhost:4533" }],
      ["user", "User"],
      ["password", "Password", { isSecret: true }],
      [
        "send_plain_password",
        "Send the password itself, not a hash (Supysonic needs this)",
        { isSwitch: true },
      ],
    ],
  },
  jellyfin: {
    label: "Jellyfin",
    description: "Make an API key in Jellyfin’s dashboard.",
    fields: [
      ["url", "Address", { placeholder: "http://localhost:8096" }],
      ["key", "API key", { isSecret: true }],
      ["user", "User who owns playlists", { placeholder: "Needed if there are several" }],
    ],
  },
  lidarr: {
    label: "Lidarr",
    description: "The API key is in Lidarr’s general settings.",
    fields: [
      ["url", "Address", { placeholder: "http://localhost:8686" }],
      ["key", "API key", { isSecret: true }],
    ],
  },
};

/** Create the input of one setting. `getValue()` returns undefined to keep a stored secret. */
function createSettingInput(state, label, { isSecret, isSwitch, placeholder } = {}) {
  if (isSwitch) {
    const checkbox = createCheckbox(label, { checked: state.value, disabled: state.locked });
    return { ...checkbox, getValue: () => checkbox.input.checked };
  }
  const field = createField(label, {
    type: isSecret ? "password" : "text",
    autocomplete: isSecret ? "new-password" : "off",
    value: state.value,
    placeholder: isSecret && state.is_set ? "Saved; leave empty to keep it" : placeholder,
    disabled: state.locked,
  });
  return {
    ...field,
    getValue: () => (isSecret ? field.input.value || undefined : field.input.value.trim()),
  };
}

function createServerForm(server, settings, { onSaved, onRemoved }) {
  const { description, fields } = SERVERS[server];
  const addressState = settings[`${server}_url`];
  const inputs = fields.map(([suffix, label, options]) => {
    const name = `${server}_${suffix}`;
    return { name, ...createSettingInput(settings[name], label, options) };
  });
  const address = inputs[0].input;
  const secret = inputs.find(({ input }) => input.type === "password").input;
  const secretPlaceholder = secret.placeholder;
  address.required = true;
  address.inputMode = "url";
  address.oninput = () => {
    const isMoved = secretPlaceholder && address.value.trim() !== addressState.value;
    secret.placeholder = isMoved ? "Enter it again for the new address" : secretPlaceholder;
  };

  function getValues() {
    if (addressState.locked) return {};
    if (!/^https?:\/\//.test(address.value.trim()))
      throw new Error("The address must start with http:// or https://.");
    return Object.fromEntries(
      inputs.filter(({ input }) => !input.disabled).map(({ name, getValue }) => [name, getValue()]),
    );
  }

  async function testConnection() {
    const { artists, problem } = await apiPost("settings/test", { server, values: getValues() });
    if (problem) throw new Error(problem);
    return `It works: the server lists ${formatCount(artists, "artist")}.`;
  }

  async function saveSettings() {
    await testConnection();
    await onSaved(await apiPost("settings", { values: getValues() }));
  }

  const status = createActionStatus();
  const removeServer = async () =>
    onRemoved(await apiPost("settings", { values: { [`${server}_url`]: null } }));
  const lockedNote = `This server is set in \`settings.toml\` or the environment, so it can be changed only there.`;
  return createForm(
    [
      h(".hint", renderMessage(addressState.locked ? lockedNote : description)),
      h(
        ".form-grid",
        inputs.map(({ element }) => element),
      ),
    ],
    {
      submitText: addressState.locked ? "Read the library" : "Save",
      busyText: "Contacting the server…",
      onSubmit: saveSettings,
      status,
      actions: [
        createButton("Test", () => status.run(testConnection, "Contacting the server…")),
        addressState.is_set &&
          !addressState.locked &&
          createButton("Disconnect", () => status.run(removeServer)),
      ],
    },
  );
}

/** Create the step's content. `setSummary(text)` marks the step as done, or with null as not. */
export async function createMusicServerStep({ setSummary }) {
  let { settings } = await apiGet("settings");
  const formSlot = h("div");
  const monitor = createJobMonitor("library");
  const getConnectedServers = () =>
    Object.keys(SERVERS).filter((server) => settings[`${server}_url`].is_set);

  function showForm(server) {
    const applySettings = (response) => {
      ({ settings } = response);
      showForm(server);
    };
    const onSaved = (response) => {
      applySettings(response);
      return monitor.submitJob({ name: server });
    };
    const labels = getConnectedServers().map((name) => SERVERS[name].label);
    setSummary(labels.length ? `Connected to ${labels.join(" and ")}.` : null);
    serverControl.setValue(server);
    setChildren(
      formSlot,
      createServerForm(server, settings, { onSaved, onRemoved: applySettings }),
    );
  }

  const options = Object.entries(SERVERS).map(([server, { label }]) => [server, label]);
  const serverControl = createRadioGroup("Kind of server", options, showForm);
  showForm(getConnectedServers()[0] ?? "subsonic");
  return [h(".row", serverControl.element), formSlot, monitor.element];
}
