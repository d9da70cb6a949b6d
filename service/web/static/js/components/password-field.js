// The input for choosing a password.

import { createButton, h } from "../core/dom.js";
import { createField } from "./form.js";

const MIN_LENGTH = 10;
const MAX_LENGTH = 256;

/** Create the input, with a button that reveals the text. Return `{ element, input }`. */
export function createNewPasswordField(label) {
  const { element, input } = createField(label, {
    type: "password",
    required: true,
    minlength: MIN_LENGTH,
    maxlength: MAX_LENGTH,
    autocomplete: "new-password",
  });
  const button = createButton("Show", () => {
    input.type = input.type === "text" ? "password" : "text";
    button.textContent = input.type === "text" ? "Hide" : "Show";
  });
  const hint = h("p.hint", `At least ${MIN_LENGTH} characters. A few unrelated words work well.`);
  return { element: h(".stack.dense", h(".inline-form", element, button), hint), input };
}
