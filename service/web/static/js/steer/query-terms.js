// The list of a query's artists and tags, with weight and rule controls for each.

import { computeHue, describeArtist, getTagsByVotes } from "../components/avatar.js";
import { createSlider } from "../components/controls.js";
import { fetchArtist } from "../core/catalogue.js";
import {
  createButton,
  createIcon,
  createKeyedList,
  h,
  setChildren,
  setStyles,
  setText,
} from "../core/dom.js";
import {
  getOrAddTerm,
  MAX_WEIGHT,
  removeTerm,
  setRule,
  setTermWeight,
  stepTermWeight,
} from "./query-state.js";

const PIXELS_PER_WEIGHT = 70;

function describeWeight(weight) {
  if (!weight) return "no pull";
  const labels = weight > 0 ? ["a little", "plenty", "a lot"] : ["a bit less", "less", "much less"];
  return labels[(Math.abs(weight) >= 0.75) + (Math.abs(weight) >= 1.5)];
}

/** Adjust a term's weight by dragging `labelElement`: up or right increases it. */
function enableDragResize(labelElement, store, kind, name) {
  labelElement.onpointerdown = (downEvent) => {
    if (downEvent.button) return;
    const { weight } = getOrAddTerm(store.state, kind, name);
    labelElement.setPointerCapture(downEvent.pointerId);
    labelElement.onpointermove = ({ clientX, clientY }) => {
      const weightDelta =
        (clientX - downEvent.clientX - clientY + downEvent.clientY) / PIXELS_PER_WEIGHT;
      store.drag((query) =>
        setTermWeight(query, kind, name, weight + Math.round(weightDelta * 20) / 20),
      );
    };
  };
  labelElement.onlostpointercapture = () => {
    labelElement.onpointermove = null;
    store.endDrag();
  };
}

/**
 * Create a term's slider and buttons. For an artist, `must` and `never` apply to `tag`, the
 * artist's top tag.
 */
function createTermControls(store, { kind, name, label, tag }) {
  const createEditButton = (text, iconName, accessibleName, edit) =>
    createButton(text, () => store.update(edit), {
      variant: ".small",
      iconName,
      label: accessibleName,
    });
  const ruleButtons = (tag ? ["Must", "Never"] : []).map((text) => {
    const rule = text.toLowerCase();
    const accessibleName = `${text} ${tag}${kind === "artist" ? `, the main tag of ${label}` : ""}`;
    const iconName = rule === "must" ? "check" : "never";
    return [
      rule,
      createEditButton(text, iconName, accessibleName, (query) =>
        setRule(query, rule, tag, !query[rule].includes(tag)),
      ),
    ];
  });
  const slider = createSlider(store, {
    label: `Weight of ${label}`,
    min: -MAX_WEIGHT,
    max: MAX_WEIGHT,
    step: 0.05,
    applyValue: (query, weight) => setTermWeight(query, kind, name, weight),
  });
  return {
    elements: [
      h(
        ".weight-row",
        createEditButton("Less", "minus", `Less ${label}`, (query) =>
          stepTermWeight(query, kind, name, -1),
        ),
        slider.element,
        createEditButton("More", "plus", `More ${label}`, (query) =>
          stepTermWeight(query, kind, name, 1),
        ),
      ),
      h(
        ".rule-row",
        ruleButtons.map(([, element]) => element),
        kind === "artist" &&
          tag &&
          h("small.truncated", { title: `Their main tag is ${tag}` }, `be ${tag}`),
        createEditButton("Remove", "cross", `Remove ${label}`, (query) =>
          removeTerm(query, kind, name),
        ),
      ),
    ],
    setValue(weight) {
      slider.setValue(weight, `${weight}, ${describeWeight(weight)}`);
      for (const [rule, element] of ruleButtons)
        element.ariaPressed = store.state[rule].includes(tag);
    },
  };
}

/** Render buttons that replace the artist with a homonym, unless it was specified by id. */
function renderHomonyms(store, name, artist) {
  if (artist.id === name || !artist.namesakes.length) return null;
  const createReplaceButton = (homonym) =>
    createButton(
      `${homonym.name} (${describeArtist(homonym) || homonym.id})`,
      () => store.update((query) => (getOrAddTerm(query, "artist", name).artist = homonym.id)),
      { variant: ".small" },
    );
  return h(".row.hint", "Or did you mean", artist.namesakes.map(createReplaceButton));
}

/** Create a term's row. An artist's controls are added once its details have loaded. */
function createTermRow(store, { kind, name }) {
  const text = h("span.truncated", kind === "tag" ? name : "…");
  const labelElement = h(
    "span.term-label",
    { title: "Drag to resize" },
    text,
    createIcon("resize"),
  );
  const [weightLabel, body] = [h("span.weight-label"), h(".stack")];
  const element = h(
    "li.query-term",
    { "data-kind": kind },
    h(".term-header", labelElement, weightLabel),
    body,
  );
  let controls;
  let currentWeight = 0;

  function update({ weight }) {
    currentWeight = weight;
    const rule =
      kind === "tag" && ["must", "never"].find((ruleName) => store.state[ruleName].includes(name));
    setStyles(labelElement, { "--relative-weight": Math.min(1, Math.abs(weight) / MAX_WEIGHT) });
    labelElement.classList.toggle("negative", weight < 0);
    labelElement.classList.toggle("excluded", rule === "never");
    setText(
      weightLabel,
      [rule, (weight || !rule) && describeWeight(weight)].filter(Boolean).join(", "),
    );
    controls?.setValue(weight);
  }

  function renderControls(label, tag, extraContent) {
    text.textContent = label;
    setStyles(element, { "--hue": computeHue(label) });
    controls = createTermControls(store, { kind, name, label, tag });
    setChildren(body, controls.elements, extraContent);
    update({ weight: currentWeight });
  }

  enableDragResize(labelElement, store, kind, name);
  if (kind === "tag") renderControls(name, name);
  else {
    fetchArtist(name).then(
      (artist) =>
        renderControls(artist.name, getTagsByVotes(artist)[0], renderHomonyms(store, name, artist)),
      () => renderControls(name),
    );
  }
  return { element, update };
}

export function createTermList(store) {
  const element = h("ul.query-terms", { "aria-label": "Your mix" });
  const reconcile = createKeyedList(
    element,
    ({ kind, name }) => `${kind} ${name}`,
    (term) => createTermRow(store, term),
  );
  const createTermMapper = (kind) => (entry) => ({ kind, name: entry[kind], weight: entry.weight });
  return {
    element,
    setState: (query) =>
      reconcile([
        ...query.artists.map(createTermMapper("artist")),
        ...query.tags.map(createTermMapper("tag")),
      ]),
  };
}
