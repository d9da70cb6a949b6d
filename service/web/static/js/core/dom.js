// DOM construction. Strings become text nodes or attribute values and are never parsed as HTML.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * Create an element, hyperscript style: `h("a.button", { href }, ...children)`. The attributes are
 * optional; `on*` keys add event listeners, and `style` takes an object.
 */
export function h(selector, ...args) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  return initElement(element, args);
}

export const createSvgElement = (tag, ...args) =>
  initElement(document.createElementNS(SVG_NAMESPACE, tag), args);

export const createIcon = (name) =>
  createSvgElement(
    "svg",
    { class: "icon", "aria-hidden": "true" },
    createSvgElement("use", { href: `#icon-${name}` }),
  );

/** Apply `args`, an optional attribute object followed by children, to `element`. */
function initElement(element, args) {
  const attributes = args[0]?.constructor === Object ? args.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyles(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(element, args);
}

export function setStyles(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

/** Replace the children of `element`. Arrays are flattened; falsy values except 0 are skipped. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Assign only the `properties` whose values differ, to avoid needless style invalidation. */
export function setProperties(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (String(element[name]) !== String(value)) element[name] = value;
  }
}

export const setText = (element, text) => setProperties(element, { textContent: text });

/**
 * Create a button. `variant` is a class selector such as ".small"; `label` is the accessible name
 * and tooltip, for when `text` alone is ambiguous.
 */
export function createButton(text, onClick, { variant = "", iconName, label } = {}) {
  const attributes = { type: "button", onclick: onClick, "aria-label": label, title: label };
  return h(`button.button${variant}`, attributes, iconName && createIcon(iconName), text);
}

let idCounter = 0;
export const generateId = () => `id-${++idCounter}`;

/**
 * Return `reconcile(items)`, which updates the children of `parent` to match `items` by key and
 * returns a Map of the rows.
 *
 * `createRow(item)` is called once per key and returns `{ element, update(item, index) }`. The
 * child that contains the focus is never moved, because moving it would cancel a drag.
 */
export function createKeyedList(parent, getKey, createRow) {
  let rows = new Map();
  parent.tabIndex = parent.getAttribute("tabindex") ?? -1;
  return (items) => {
    const focusedElement = parent.contains(document.activeElement) ? document.activeElement : null;
    const previousRows = rows;
    rows = new Map();
    for (const item of items) {
      const key = getKey(item);
      if (rows.has(key)) continue;
      const row = previousRows.get(key) ?? createRow(item);
      row.update?.(item, rows.size);
      rows.set(key, row);
    }
    for (const [key, row] of previousRows) if (!rows.has(key)) row.element.remove();
    let cursor = parent.firstChild;
    for (const { element } of rows.values()) {
      // Detaching one row that moved down is cheaper than moving every row that overtook it.
      const isCursorDisplaced = () =>
        cursor?.nextSibling === element && !cursor.contains(focusedElement);
      while (cursor !== element && (element.contains(focusedElement) || isCursorDisplaced())) {
        cursor = cursor.nextSibling;
        cursor.previousSibling.remove();
      }
      if (element === cursor) cursor = cursor.nextSibling;
      else parent.insertBefore(element, cursor);
    }
    if (focusedElement && !focusedElement.isConnected) parent.focus({ preventScroll: true });
    return rows;
  };
}
