// The form that creates a listener's device token, and shows its secret once.

import { apiPost } from "../core/api.js";
import { h, setChildren } from "../core/dom.js";
import { createCopyField, createField, createForm } from "./form.js";

export const SHOWN_ONCE_HINT = "Copy it now: it cannot be shown again.";

/** Return `{ form, tokenSlot }`. The optional `onCreated()` is awaited after each new token. */
export function createDeviceTokenForm(listener, label, onCreated) {
  const tokenSlot = h("div");
  const { element, input } = createField(label, {
    required: true,
    maxlength: 100,
    placeholder: "Navidrome",
  });
  async function createToken() {
    const { token } = await apiPost("listener/tokens", { listener, label: input.value.trim() });
    setChildren(tokenSlot, createCopyField("New token", token, SHOWN_ONCE_HINT));
    input.value = "";
    await onCreated?.();
  }
  const options = { submitText: "Make a token", onSubmit: createToken, isInline: true };
  return { form: createForm(element, options), tokenSlot };
}
