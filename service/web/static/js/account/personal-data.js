// The account page's panel that exports or deletes everything that is stored of a listener.

import { downloadFile } from "../components/export.js";
import { createActionStatus, createField, openConfirmation } from "../components/form.js";
import { queueToast } from "../components/status-messages.js";
import { apiDelete, apiGet } from "../core/api.js";
import { createButton, h } from "../core/dom.js";
import { clearSession, getOwnListener } from "../core/session.js";

function openDeleteDialog(listener) {
  const confirmation = createField(`Type ${listener} to confirm`, {
    required: true,
    autocomplete: "off",
  });
  const warning = h(
    "p",
    "This deletes the plays, likes, blocks, friends, password and tokens. It cannot be undone.",
  );
  async function deleteListener() {
    if (confirmation.input.value.trim().normalize() !== listener)
      throw new Error(`The text is not “${listener}”.`);
    await apiDelete("listener", { listener });
    const isOwnAccount = listener === getOwnListener();
    if (isOwnAccount) clearSession();
    queueToast(`Deleted ${listener}.`);
    location.assign(isOwnAccount ? "./" : "admin");
  }
  openConfirmation(
    `Delete ${listener}?`,
    [warning, confirmation.element],
    "Delete for good",
    deleteListener,
  );
}

export function createPersonalDataPanel(listener) {
  const status = createActionStatus();
  async function exportListener() {
    const data = await apiGet("listener/export", { listener });
    downloadFile("tagaura-listener.json", "application/json", JSON.stringify(data));
  }
  return h(
    "section.panel.stack",
    h("h2", "Your data"),
    h("p.hint", "Take a copy of every play, like and block, or remove them all from this server."),
    h(
      ".row",
      createButton("Export", () => status.run(exportListener, "Exporting…"), {
        iconName: "download",
      }),
      createButton("Delete…", () => openDeleteDialog(listener), { iconName: "cross" }),
    ),
    status.elements,
  );
}
