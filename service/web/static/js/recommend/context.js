// The context column: one panel per source, listing the items through which it recommends.

import { createSwatch } from "../components/score.js";
import { createButton, createKeyedList, h, setStyles, setText } from "../core/dom.js";
import { createItemList, createItemRow, createWeightControls } from "./item-row.js";
import { buildItemKey, SOURCES } from "./state.js";

function createSourcePanel(store, { key, label, description }, onOpen) {
  const controls = createWeightControls(store, {
    listName: "sources",
    key,
    label: `the ${label} source`,
    // Source weights differ by up to 20 times; a quadratic scale resolves the small ones.
    exponent: 2,
  });
  const list = h("ul.items.scroll-container", { "aria-label": `${label} items` });
  const [weightLabel, hint] = [h("span.numeric"), h("p.hint")];
  const expandButton = createButton(
    "",
    () => {
      list.style.height = "";
      expandButton.ariaExpanded = element.classList.toggle("expanded");
    },
    {
      variant: ".borderless.tiny.expand-toggle",
      iconName: "chevron-down",
      label: `Enlarge the ${label} box`,
    },
  );
  expandButton.ariaExpanded = false;
  const header = h(
    ".source-header",
    { "data-node": `source:${key}` },
    h("h3", createSwatch(key), label),
    weightLabel,
    controls.elements,
  );
  const element = h(
    "section.source",
    { "data-part": key },
    header,
    h(".source-description", hint, expandButton),
    list,
  );
  const rows = createItemList(list, ({ id, label: name }) => {
    const itemKey = buildItemKey(key, id);
    return createItemRow(store, {
      listName: "context",
      key: itemKey,
      label: name,
      node: itemKey,
      onOpen: () => onOpen(key, id),
    });
  });
  return {
    element,
    update(source) {
      const weight = controls.setValue(source.default_weight);
      element.classList.toggle("unavailable", !source.available);
      setStyles(element, {
        "--source-intensity": source.available ? Math.min(1, Math.sqrt(weight)) : 0,
      });
      setText(weightLabel, weight ? weight.toFixed(2) : "off");
      setText(hint, (source.note ?? description).replaceAll("`", ""));
      rows.render(source.items.map((item) => ({ ...item, defaultWeight: item.default_weight })));
      list.hidden = !source.items.length;
      expandButton.hidden = source.items.length < 4;
    },
    moveToTop: rows.moveToTop,
  };
}

export function createContextColumn(store, { onOpen }) {
  const element = h(".sources.scroll-container");

  const createPanel = ({ source }) =>
    createSourcePanel(
      store,
      SOURCES.find(({ key }) => key === source),
      onOpen,
    );
  const reconcile = createKeyedList(element, ({ source }) => source, createPanel);
  const getSortKey = ({ source, available }) =>
    SOURCES.findIndex(({ key }) => key === source) + (available ? 0 : SOURCES.length);
  let panels = new Map();
  return {
    content: element,
    render(response) {
      const availableCount = response.context.filter(({ available }) => available).length;
      setStyles(element, { "--visible-rows": availableCount > 3 ? 3 : availableCount > 2 ? 4 : 6 });
      panels = reconcile(response.context.toSorted((a, b) => getSortKey(a) - getSortKey(b)));
    },
    /** Move the items that appear in a result's `reasons` to the top of their panels. */
    moveToTop({ reasons }) {
      for (const [source, panel] of panels) {
        panel.moveToTop(reasons.filter(({ field }) => field === source).map(({ item }) => item));
      }
    },
  };
}
