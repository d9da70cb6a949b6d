// The operator's input that finds a stored listener, or adds one under a new name.

import { apiPost } from "../core/api.js";
import { createCombobox } from "./combobox.js";
import { findListeners } from "./search-inputs.js";
import { showErrorToast } from "./status-messages.js";

async function findOptions(text) {
  const options = await findListeners(text);
  const exactOptions = options.filter(({ listener }) => listener === text);
  if (exactOptions.length)
    return [...exactOptions, ...options.filter(({ listener }) => listener !== text)];
  const newOption = { listener: text, label: `Add “${text}”`, kind: "New listener", isNew: true };
  return text ? [...options, newOption] : options;
}

/** Create the input. `onSelect(name, isNew)` is called once the listener exists. */
export const createListenerPicker = (onSelect) =>
  createCombobox({
    label: "Find or add a listener",
    suggestsWhenEmpty: true,
    emptyMessage: "Type a name to add a listener.",
    findOptions,
    onSelect: ({ listener, isNew }) =>
      isNew
        ? apiPost("listeners", { listener }).then(
            ({ name }) => onSelect(name, true),
            showErrorToast,
          )
        : onSelect(listener, false),
  }).element;
