// Rows of weighted items: a name, a slider, and restore and remove buttons.

import { createSlider } from "../components/controls.js";
import { createButton, createKeyedList, h, setProperties, setText } from "../core/dom.js";
import { getEdit, setEdit } from "./state.js";

/**
 * Create the slider and buttons for the edit `key` in `state[listName]`. The slider's position runs
 * from 0 to 2, and the weight is `position ** exponent`.
 */
export function createWeightControls(store, { listName, key, label, exponent = 1 }) {
  const createClickHandler = (weight) => () =>
    store.update((state) => setEdit(state, listName, key, weight));
  const slider = createSlider(store, {
    label: `Weight of ${label}`,
    max: 2,
    step: 0.02,
    applyValue: (state, position) =>
      setEdit(state, listName, key, Number((position ** exponent).toFixed(6))),
  });
  const createIconButton = (text, iconName, weight) =>
    createButton("", createClickHandler(weight), {
      variant: ".borderless.tiny",
      iconName,
      label: `${text} ${label}`,
    });
  const [restoreButton, removeButton] = [
    createIconButton("Restore", "undo", undefined),
    createIconButton("Remove", "cross", 0),
  ];
  return {
    elements: [slider.element, restoreButton, removeButton],
    /** Display and return the edited weight, or `defaultWeight` if there is no edit. */
    setValue(defaultWeight) {
      const editedWeight = getEdit(store.state, listName, key);
      const weight = editedWeight ?? defaultWeight;
      slider.setValue(Math.max(0, weight) ** (1 / exponent), weight.toFixed(2));
      setProperties(restoreButton, { ariaDisabled: editedWeight === undefined });
      setProperties(removeButton, { ariaDisabled: weight === 0 });
      return weight;
    },
  };
}

/** Create a row. `node` is its id in the provenance graph. */
export function createItemRow(store, { listName, key, label, node, onOpen }) {
  const controls = createWeightControls(store, { listName, key, label });
  const noteLabel = h("small");
  const nameButton = h(
    "button.name",
    { type: "button", title: label, onclick: onOpen },
    label,
    noteLabel,
  );
  const element = h("li.item", { "data-node": node }, nameButton, controls.elements);
  return {
    element,
    update({ defaultWeight, note }) {
      const weight = controls.setValue(defaultWeight);
      element.classList.toggle("removed", weight <= 0);
      setText(noteLabel, weight < 0 ? " less of" : note ? ` ${note}` : "");
    },
  };
}

/**
 * Create a list ordered by pinned rows, promoted rows, then descending `defaultWeight`. Edits do
 * not affect the order, so that a row does not move while its slider is dragged.
 */
export function createItemList(element, createRow) {
  const reconcile = createKeyedList(element, ({ id }) => id, createRow);
  let [items, pinnedIds, promotedIds] = [[], [], []];
  function sortRows() {
    const leadingIds = [...pinnedIds, ...promotedIds];
    const getPriority = ({ id }) =>
      leadingIds.includes(id) ? leadingIds.indexOf(id) : leadingIds.length;
    reconcile(
      items.toSorted(
        (a, b) =>
          getPriority(a) - getPriority(b) ||
          b.defaultWeight - a.defaultWeight ||
          (a.id < b.id ? -1 : 1),
      ),
    );
  }
  return {
    render(newItems, newPinnedIds = []) {
      [items, pinnedIds] = [newItems, newPinnedIds];
      sortRows();
    },
    /** Promote the rows with these `ids` and scroll to the top, so that their edges are visible. */
    moveToTop(ids) {
      promotedIds = ids;
      sortRows();
      element.scrollTop = 0;
    },
  };
}
