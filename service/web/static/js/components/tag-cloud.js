// A tag cloud: a list whose font sizes are proportional to min-max normalised weights.

import { h } from "../core/dom.js";
import { computeHue } from "./avatar.js";

/**
 * Render `terms`, which are `{ text, weight, inferred }` in descending order of weight.
 * `wrapTerm(term, content)` returns the element, such as a link, that holds each term.
 */
export function renderTagCloud(label, terms, wrapTerm = (_, content) => h("span", content)) {
  const weights = terms.map((term) => term.weight);
  const [minWeight, maxWeight] = [Math.min(...weights), Math.max(...weights)];
  const items = terms.map((term) => {
    const relativeWeight =
      maxWeight > minWeight ? (term.weight - minWeight) / (maxWeight - minWeight) : 0.5;
    const content = [term.text, term.inferred && h("span.visually-hidden", " (inferred)")];
    const style = {
      "--relative-weight": relativeWeight.toFixed(3),
      "--hue": computeHue(term.text),
    };
    return h(term.inferred ? "li.inferred" : "li", { style }, wrapTerm(term, content));
  });
  return h("ul.cloud", { "aria-label": label }, items);
}
