// A modal dialog.

import { createButton, generateId, h } from "../core/dom.js";

/** Open a modal dialog and return its element, which is removed from the DOM on close. */
export function openDialog(title, ...content) {
  const titleId = generateId();
  const closeDialog = () => element.close();
  const element = h(
    "dialog",
    {
      "aria-labelledby": titleId,
      onclose: () => element.remove(),
      onpointerdown: (event) => event.target === element && closeDialog(),
    },
    h(
      ".dialog-content",
      h("h2", { id: titleId }, title),
      content,
      createButton("", closeDialog, {
        variant: ".borderless.close",
        iconName: "cross",
        label: "Close",
      }),
    ),
  );
  document.body.append(element);
  element.showModal();
  return element;
}
