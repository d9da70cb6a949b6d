// A state container with an undo stack.

import { loadUndoStack, saveUndoStack } from "./undo-history.js";

/**
 * Create a store. An edit is a function that mutates a copy of the state.
 *
 * `onChange(state, { isStepStart, isStepEnd })` is called after each change. `update(edit)` is one
 * undo step, and so is a series of `drag(edit)` calls followed by `endDrag()`.
 */
export function createStore(initialState, onChange) {
  const undoStack = loadUndoStack();
  let isDragging = false;

  function applyEdit(edit, isStepEnd) {
    const nextState = structuredClone(store.state);
    edit(nextState);
    if (JSON.stringify(nextState) === JSON.stringify(store.state)) return;
    const isStepStart = isStepEnd || !isDragging;
    if (isStepStart) {
      undoStack.push(store.state);
      saveUndoStack(undoStack);
    }
    isDragging = !isStepEnd;
    store.state = nextState;
    onChange(nextState, { isStepStart, isStepEnd });
  }

  const store = {
    state: initialState,
    /** The state before the first step, which may precede this page load. */
    firstState: undoStack[0] ?? initialState,
    canUndo: () => undoStack.length > 0,
    update: (edit) => applyEdit(edit, true),
    drag: (edit) => applyEdit(edit, false),
    replace: (state) => store.update((draft) => Object.assign(draft, state)),
    /** Call `onChange` with the current state, after a change to external data. */
    refresh: () => onChange(store.state, { isStepStart: true, isStepEnd: true }),
    endDrag() {
      if (!isDragging) return;
      isDragging = false;
      onChange(store.state, { isStepStart: false, isStepEnd: true });
    },
    undo() {
      if (!undoStack.length) return;
      isDragging = false;
      store.state = undoStack.pop();
      saveUndoStack(undoStack);
      store.refresh();
    },
  };

  addEventListener("keydown", (event) => {
    const isTextInput = event.target.matches(
      "input:not([type=range], [type=radio], [type=checkbox])",
    );
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTextInput) store.undo();
  });
  return store;
}

/** Add `value` to `list`, or remove it if `isMember` is false. Mutates `list`. */
export function setMembership(list, value, isMember = true) {
  const index = list.indexOf(value);
  if (isMember && index < 0) list.push(value);
  if (!isMember && index >= 0) list.splice(index, 1);
}
