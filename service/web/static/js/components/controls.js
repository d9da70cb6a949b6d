// Form controls. Each factory returns `{ element, setValue(value) }`.

import { generateId, h, setProperties, setStyles } from "../core/dom.js";

/** Create a radio group from `[value, label, title]` options. */
export function createRadioGroup(legend, options, onChange) {
  const name = generateId();
  const inputs = options.map(([value]) =>
    h("input", { type: "radio", name, value, onchange: () => onChange(value) }),
  );
  const labels = options.map(([, label, title], index) =>
    h("label", { title }, inputs[index], label),
  );
  return {
    element: h(".radio-group", { role: "radiogroup", "aria-label": legend }, labels),
    setValue(value) {
      for (const input of inputs) setProperties(input, { checked: input.value === (value ?? "") });
    },
  };
}

/**
 * Create a labelled select from `[value, label]` options. Setting a value that is not among them,
 * as a URL may do, appends it with the label `text`.
 */
export function createSelect(label, options, onChange) {
  const createOption = ([value, text]) => h("option", { value }, text);
  const select = h(
    "select",
    { onchange: () => onChange?.(select.value) },
    options.map(createOption),
  );
  select.id = generateId();
  return {
    element: h(".field", h("label", { for: select.id }, label), select),
    getValue: () => select.value,
    setValue(value, text = value) {
      setProperties(select, { value: value ?? "" });
      if (select.selectedIndex >= 0) return;
      select.append(createOption([value, text]));
      select.value = value;
    },
  };
}

/** Create a labelled switch, which calls `onChange(isOn)`. */
export function createSwitch(label, onChange) {
  const input = h("input", { type: "checkbox", role: "switch" });
  input.onchange = () => onChange(input.checked);
  return {
    element: h("label.switch", input, label),
    setValue: (isOn) => setProperties(input, { checked: isOn }),
  };
}

/** A touch moves a slider once it has travelled this far horizontally, or when it ends as a tap. */
const TOUCH_SLOP_PIXELS = 8;

/**
 * Create a range input that calls `applyValue(draft, value)` in `store.drag` on each input event.
 */
export function createSlider(store, { label, min = 0, max = 1, step = 0.01, applyValue }) {
  const element = h("input.slider", {
    type: "range",
    min,
    max,
    step,
    "aria-label": label,
    oninput() {
      if (!pendingTouch) return applyInput();
      // A browser jumps to the touched point before it knows whether the touch will scroll.
      pendingTouch.touchedValue = element.value;
      element.value = pendingTouch.initialValue;
    },
    onchange: store.endDrag,
    onpointerdown({ pointerType, clientX, clientY }) {
      pendingTouch =
        pointerType === "touch" ? { clientX, clientY, initialValue: element.value } : null;
    },
    onpointermove({ clientX, clientY }) {
      if (!pendingTouch) return;
      const [deltaX, deltaY] = [clientX - pendingTouch.clientX, clientY - pendingTouch.clientY].map(
        Math.abs,
      );
      if (deltaX > Math.max(TOUCH_SLOP_PIXELS, deltaY)) acceptTouch();
    },
    // A scroll ends in `pointercancel` instead, and its touch is never accepted.
    onpointerup() {
      if (pendingTouch) acceptTouch();
      store.endDrag(); // no change event fires when a drag ends at its initial value
    },
    ontouchend: () => (pendingTouch = null),
    ontouchcancel: () => (pendingTouch = null),
  });
  let pendingTouch = null;
  function applyInput() {
    updateTrackFill();
    store.drag((draft) => applyValue(draft, element.valueAsNumber));
  }
  function acceptTouch() {
    const { touchedValue } = pendingTouch;
    pendingTouch = null;
    if (touchedValue === undefined) return;
    element.value = touchedValue;
    applyInput();
  }
  function updateTrackFill() {
    const toPercent = (value) => `${(100 * (value - element.min)) / (element.max - element.min)}%`;
    const value = element.valueAsNumber;
    setStyles(element, {
      "--fill-start": toPercent(Math.min(0, value)),
      "--fill-end": toPercent(Math.max(0, value)),
    });
  }
  let lastValue;
  return {
    element,
    setValue(value, valueText) {
      setProperties(element, { ariaValueText: valueText });
      if (value === lastValue && Math.abs(element.valueAsNumber - value) <= step) return;
      element.value = lastValue = value;
      updateTrackFill();
    },
  };
}
