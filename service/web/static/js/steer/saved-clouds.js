// Saved clouds: named queries that are stored on the server.

import { openDialog } from "../components/dialog.js";
import { createSignInForm } from "../components/sign-in.js";
import { showErrorToast, showToast } from "../components/status-messages.js";
import { apiDelete, apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { getOwnListener, isSignedIn } from "../core/session.js";
import { buildSteerRequest, isQueryEmpty, parseSteerRequest } from "./query-state.js";

/** Open the dialog that saves, loads and deletes clouds, or the sign-in form. */
export function openSavedCloudsDialog(store) {
  if (!isSignedIn()) {
    const explanation =
      "Saved clouds are kept on the server. Without signing in, bookmark this page.";
    return openDialog("Saved clouds", h("p", explanation), createSignInForm());
  }
  const listener = store.state.listener ?? getOwnListener();
  const list = h("ul.saved-clouds", { "aria-label": "Saved clouds" });
  const alertElement = h("p.error-message", { role: "alert" });
  const nameInput = h("input", { type: "text", required: true, maxlength: 200 });
  const submitButton = h("button.button.primary", "Save");
  const showError = (error) => (alertElement.textContent = error.message);
  let clouds = [];

  const findCloudToReplace = () => clouds.find((cloud) => cloud.name === nameInput.value.trim());
  nameInput.oninput = () => {
    submitButton.textContent = findCloudToReplace() ? "Replace" : "Save";
    nameInput.setCustomValidity(nameInput.value.trim() ? "" : "Give the cloud a name.");
  };

  function renderRow(cloud) {
    const loadCloud = () => {
      store.replace({ ...parseSteerRequest(cloud.query), listener: store.state.listener });
      dialog.close();
    };
    const deleteCloud = async () => {
      await apiDelete("cloud", { name: cloud.name, listener });
      dialog.close();
      showToast(`Deleted “${cloud.name}”.`, () => apiPost("clouds", cloud).catch(showErrorToast));
    };
    const deleteOptions = { variant: ".borderless.small", label: `Delete ${cloud.name}` };
    return h(
      "li",
      h("button.link", { type: "button", onclick: loadCloud }, cloud.name),
      createButton("Delete", () => deleteCloud().catch(showError), deleteOptions),
    );
  }

  async function saveCloud() {
    const replacedCloud = findCloudToReplace();
    const cloud = { name: nameInput.value.trim(), listener, query: buildSteerRequest(store.state) };
    await apiPost("clouds", cloud);
    dialog.close();
    showToast(
      `Saved “${cloud.name}”.`,
      replacedCloud && (() => apiPost("clouds", replacedCloud).catch(showErrorToast)),
    );
  }

  const handleSubmit = (event) => {
    event.preventDefault();
    saveCloud().catch(showError);
  };
  const dialog = openDialog(
    listener ? `Saved clouds of ${listener}` : "Saved clouds",
    !isQueryEmpty(store.state) &&
      h(
        "form.inline-form",
        { onsubmit: handleSubmit },
        h("label.field", "Save this mix as", nameInput),
        submitButton,
      ),
    alertElement,
    list,
  );
  apiGet("clouds", { listener }).then((response) => {
    clouds = response.clouds;
    nameInput.oninput();
    setChildren(
      list,
      clouds.length ? clouds.map(renderRow) : h("li.hint", "Nothing is saved yet."),
    );
  }, showError);
  return dialog;
}
