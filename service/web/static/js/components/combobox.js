// An ARIA combobox with asynchronous autocompletion.

import { createIcon, generateId, h, setChildren } from "../core/dom.js";
import { createLoader } from "../core/loader.js";

/**
 * Create a combobox and return `{ element, input, resolveOption }`.
 *
 * `findOptions(text)` resolves to `{ label, detail, kind, marker }` options, or to
 * `{ options, message }`, and `onSelect(option)` receives the selected one. Enter selects the first
 * option unless it `isGuess`. An option with a `replacement` enters that text instead.
 *
 * With `keepsLabel` the option's `inputText` or label stays in the input. With `suggestsWhenEmpty`
 * options are also requested for empty text.
 */
export function createCombobox({
  label,
  placeholder = label,
  findOptions,
  onSelect,
  keepsLabel = false,
  suggestsWhenEmpty = false,
  emptyMessage = "Nothing by that name.",
}) {
  const listId = generateId();
  const list = h("ul.options", {
    id: listId,
    role: "listbox",
    "aria-label": `${label}: suggestions`,
  });
  const statusMessage = h("p.options-status", { role: "status" });
  const popup = h(
    ".popup",
    { hidden: true, onmousedown: (event) => event.preventDefault() },
    statusMessage,
    list,
  );
  const input = h("input", {
    type: "text",
    role: "combobox",
    placeholder,
    maxlength: 300,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-controls": listId,
    "aria-expanded": "false",
    oninput: requestOptions,
    onclick: requestOptions,
    onfocus: () => keepsLabel && input.select(),
    onblur: closePopup,
    onkeydown: handleKeyDown,
  });
  let options = [];
  let optionsText = null;
  let activeIndex = null;
  let isPopupRequested = false;
  let isEnterPending = false;
  let selection = null;

  async function loadOptions(text) {
    const result = await findOptions(text);
    const { options: matches, message } = Array.isArray(result) ? { options: result } : result;
    return { matches, message: message || (matches.length ? "" : emptyMessage) };
  }

  const refresh = createLoader({
    load: loadOptions,
    onSuccess: ({ matches, message }, text) => showOptions(matches, text, message),
    onError: (error, text) => showOptions([], text, error.message),
  });

  function requestOptions() {
    isEnterPending = false;
    isPopupRequested = suggestsWhenEmpty || input.value.trim() !== "";
    if (isPopupRequested) refresh(input.value.trim());
    else closePopup();
  }

  /** Display `matches` for `text`, or select the first if Enter was pressed while they loaded. */
  function showOptions(matches, text, statusText) {
    if (!isPopupRequested) return;
    [options, optionsText] = [matches, text];
    const hasDefault = matches.length > 0 && !matches[0].isGuess;
    if (isEnterPending && text === input.value.trim() && hasDefault)
      return selectOption(matches[0]);
    setChildren(list, matches.map(renderOption));
    list.hidden = !matches.length;
    popup.hidden = false;
    statusMessage.textContent = statusText.replaceAll("`", "");
    input.ariaExpanded = matches.length > 0;
    setActiveOption(hasDefault ? 0 : null);
  }

  const renderOption = (option, index) =>
    h(
      "li",
      { id: `${listId}-${index}`, role: "option", onclick: () => selectOption(option) },
      option.marker,
      h("span.option-text", h("strong", option.label), option.detail && h("small", option.detail)),
      h("small.option-kind", option.kind),
    );

  function setActiveOption(index) {
    activeIndex =
      index === null || !options.length ? null : (index + options.length) % options.length;
    if (activeIndex === null) return input.removeAttribute("aria-activedescendant");
    for (const item of list.children) item.ariaSelected = item === list.children[activeIndex];
    input.setAttribute("aria-activedescendant", `${listId}-${activeIndex}`);
  }

  function closePopup() {
    popup.hidden = true;
    isPopupRequested = isEnterPending = false;
    optionsText = null;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }

  function selectOption(option) {
    closePopup();
    if (option.replacement) {
      input.value = option.replacement;
      return selectFirstOption();
    }
    input.value = keepsLabel ? (option.inputText ?? option.label) : "";
    selection = { option, text: input.value.trim() };
    onSelect(option);
  }

  /** Request the options for the current text, and select the first when they arrive. */
  function selectFirstOption() {
    requestOptions();
    isEnterPending = true;
  }

  /**
   * Resolve to the selected option, else to the one that Enter would select, or to null if the
   * input is empty. If there is none, show the suggestions and resolve to undefined.
   */
  async function resolveOption() {
    const text = input.value.trim();
    if (!text || text === selection?.text) return text ? selection.option : null;
    const [bestMatch] = (await loadOptions(text)).matches;
    if (bestMatch && !bestMatch.isGuess) return bestMatch;
    input.focus();
    requestOptions();
  }

  function handleKeyDown(event) {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (popup.hidden) return requestOptions();
      setActiveOption(event.key === "ArrowDown" ? (activeIndex ?? -1) + 1 : (activeIndex ?? 0) - 1);
      list.children[activeIndex]?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && (input.value.trim() || !popup.hidden)) {
      event.preventDefault();
      if (optionsText !== input.value.trim()) selectFirstOption();
      else if (activeIndex !== null) selectOption(options[activeIndex]);
    } else if (event.key === "Escape" && !popup.hidden) {
      event.preventDefault();
      closePopup();
    }
  }

  return { element: h(".combobox", createIcon("search"), input, popup), input, resolveOption };
}
