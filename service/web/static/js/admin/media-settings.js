// The operator's choices for artists' photos and for adding artists to Lidarr.

import { createSelect } from "../components/controls.js";
import { createCheckbox, createField, createForm } from "../components/form.js";
import { renderError, renderLoading } from "../components/status-messages.js";
import { apiGet, apiPost } from "../core/api.js";
import { h, setChildren } from "../core/dom.js";

const PHOTO_SOURCES = [
  ["commons", "From Wikimedia Commons, which then learns which artists are viewed"],
  ["library", "From your music server, for signed-in listeners"],
];
const LIDARR_CHOICES = [
  ["lidarr_root_directory", "Root directory", "The only one"],
  ["lidarr_quality_profile", "Quality profile", "The root directory’s default"],
  ["lidarr_metadata_profile", "Metadata profile", "The root directory’s default"],
];

/** Create a form that saves `getValues()`, except for the settings that are set elsewhere. */
function createSettingsForm(settings, content, submitText, getValues) {
  async function saveSettings() {
    const entries = Object.entries(getValues()).filter(([name]) => !settings[name].locked);
    await apiPost("settings", { values: Object.fromEntries(entries) });
    return "Saved.";
  }
  return createForm(content, { submitText, onSubmit: saveSettings });
}

function createPhotoForm(settings) {
  const { value, locked } = settings.photo_sources;
  const checkboxes = PHOTO_SOURCES.map(([source, label]) =>
    createCheckbox(label, { value: source, checked: value.includes(source), disabled: locked }),
  );
  const content = checkboxes.map(({ element }) => element);
  return createSettingsForm(settings, content, "Save the photo sources", () => ({
    photo_sources: checkboxes.filter(({ input }) => input.checked).map(({ input }) => input.value),
  }));
}

async function createLidarrForm(settings) {
  if (!settings.lidarr_url.is_set)
    return h("p.hint", h("a", { href: "setup?step=server" }, "Connect Lidarr"), " first.");
  const options = await apiGet("lidarr/options");
  const selects = LIDARR_CHOICES.map(([name, label, defaultLabel]) => {
    const choices = [["", defaultLabel], ...options[name].map((value) => [value, value])];
    const select = createSelect(label, choices);
    select.setValue(settings[name].value);
    select.element.querySelector("select").disabled = settings[name].locked;
    return { name, ...select };
  });
  const listeners = createField("Listeners who may add artists", {
    value: settings.lidarr_listeners.value.join(", "),
    disabled: settings.lidarr_listeners.locked,
    hint: "Names separated by commas, or * for everyone. The operator always may.",
  });
  const search = createCheckbox("Search for an added artist’s albums at once", {
    checked: settings.lidarr_search.value,
    disabled: settings.lidarr_search.locked,
  });
  const content = [...selects, listeners, search].map(({ element }) => element);
  return createSettingsForm(settings, content, "Save the Lidarr choices", () => ({
    ...Object.fromEntries(selects.map(({ name, getValue }) => [name, getValue()])),
    lidarr_listeners: listeners.input.value
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
    lidarr_search: search.input.checked,
  }));
}

export function createMediaSettingsPanels() {
  const request = apiGet("settings");
  function createPanel(title, createContent) {
    const body = h("div", renderLoading());
    request
      .then(({ settings }) => createContent(settings))
      .catch(renderError)
      .then((content) => setChildren(body, content));
    return h("section.panel.stack", h("h2", title), body);
  }
  return h(
    ".equal-columns",
    createPanel("Photos", createPhotoForm),
    createPanel("Send to Lidarr", createLidarrForm),
  );
}
