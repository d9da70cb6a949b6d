// Labelled inputs, and forms that show the progress and the error of an asynchronous action.

import { createButton, generateId, h, setChildren } from "../core/dom.js";
import { renderMessage } from "../core/format.js";
import { openDialog } from "./dialog.js";

/** Create a labelled input, and return `{ element, input }`. Other options are its attributes. */
export function createField(label, { hint, ...attributes } = {}) {
  const [inputId, hintId] = [generateId(), hint && generateId()];
  const input = h("input", {
    id: inputId,
    type: "text",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-describedby": hintId,
    ...attributes,
  });
  const hintElement = hint && h("small", { id: hintId }, hint);
  return { element: h(".field", h("label", { for: inputId }, label), input, hintElement), input };
}

export function createCheckbox(label, attributes = {}) {
  const input = h("input", { type: "checkbox", ...attributes });
  return { element: h("label.checkbox", input, label), input };
}

/**
 * Create a status line and an alert. `run(action, busyText)` awaits `action()`, and shows the text
 * that it returns or the message of its error. It ignores a call while another is running.
 */
export function createActionStatus() {
  const status = h(".status-message", { role: "status" });
  const alert = h(".error-message", { role: "alert" });
  let isRunning = false;
  async function run(action, busyText) {
    if (isRunning) return;
    isRunning = true;
    setChildren(alert);
    setChildren(status, busyText && h("p.busy", busyText));
    try {
      const text = await action();
      setChildren(status, typeof text === "string" && renderMessage(text));
    } catch (error) {
      setChildren(status);
      setChildren(alert, renderMessage(error.message));
    }
    isRunning = false;
  }
  return { elements: [status, alert], run };
}

/** Create a form that runs `onSubmit()` as an action of `status`. `isInline` suits one field. */
export function createForm(
  content,
  { submitText, busyText, onSubmit, actions, isInline = false, status = createActionStatus() },
) {
  const handleSubmit = (event) => {
    event.preventDefault();
    status.run(onSubmit, busyText);
  };
  const body = isInline
    ? h(".inline-form", content, h("button.button", submitText))
    : [content, h(".row", h("button.button.primary", submitText), actions)];
  return h("form.stack", { onsubmit: handleSubmit }, body, status.elements);
}

/** Create a read-only input for a secret that is shown once, with a button that copies it. */
export function createCopyField(label, value, hint) {
  const { element, input } = createField(label, { value, readonly: true });
  input.onfocus = () => input.select();
  const copyValue = async () => {
    input.select();
    // The Clipboard API requires a secure context, which plain HTTP on a LAN is not.
    const isCopied = await (navigator.clipboard?.writeText(value).then(
      () => true,
      () => false,
    ) ?? document.execCommand("copy"));
    if (isCopied) button.textContent = "Copied";
  };
  const button = createButton("Copy", copyValue);
  return h(".callout.stack.dense", h(".inline-form", element, button), h("p.hint", hint));
}

/** Open a dialog that runs `onConfirm()` only after the user confirms it. */
export function openConfirmation(title, content, submitText, onConfirm) {
  const dialog = openDialog(
    title,
    createForm(content, {
      submitText,
      onSubmit: () => onConfirm().then(() => dialog.close()),
      actions: createButton("Cancel", () => dialog.close()),
    }),
  );
}
