// The result list of a steering query, with a weight stepper on each reason.

import { openDialog } from "../components/dialog.js";
import { createResultList } from "../components/result-list.js";
import { createSwatch, renderScoreTable } from "../components/score.js";
import { renderError, renderLoading } from "../components/status-messages.js";
import { apiPost } from "../core/api.js";
import { createButton, createKeyedList, h } from "../core/dom.js";
import { buildArtistUrl, buildUrl } from "../core/urls.js";
import {
  applyFeedback,
  buildSteerRequest,
  getPartWeight,
  setPartWeight,
  stepTermWeight,
  WEIGHT_STEP,
} from "./query-state.js";

export const REASON_COUNT = 4;

/** Create − and + buttons around `content`, which call `onStep(-1)` and `onStep(1)`. */
function createStepper(content, [decreaseLabel, increaseLabel], onStep) {
  const createStepButton = (sign, label, direction) =>
    createButton(sign, () => onStep(direction), { variant: ".borderless", label });
  return h(
    "li.stepper",
    createStepButton("−", decreaseLabel, -1),
    content,
    createStepButton("+", increaseLabel, 1),
  );
}

export const createTagStepper = (content, tag, updateQuery) =>
  createStepper(content, [`Less ${tag}`, `More ${tag}`], (direction) =>
    updateQuery((query) => stepTermWeight(query, "tag", tag, direction)),
  );

export const renderReasonTable = (result, catalogue) =>
  renderScoreTable(result, {
    parts: catalogue.parts,
    getPartKey: (reason) => catalogue.getFieldPart(reason.field),
  });

/** Create a stepper for a reason's tag or, if it is no tag, for the weight of its score part. */
function createReasonStepper(reason, catalogue, updateQuery) {
  const partKey = catalogue.getFieldPart(reason.field);
  const isNegative = reason.contribution < 0;
  const text = h(reason.inferred ? "span.inferred" : "span", isNegative && "despite ", reason.term);
  const content = h("span.term", { title: reason.term }, createSwatch(partKey), text);
  if (reason.tag) return createTagStepper(content, reason.tag, updateQuery);
  const partLabel = catalogue.parts.find((part) => part.key === partKey)?.label.toLowerCase();
  return createStepper(
    content,
    [`Count ${partLabel} less`, `Count ${partLabel} more`],
    (direction) =>
      updateQuery((query) =>
        setPartWeight(
          query,
          catalogue,
          partKey,
          getPartWeight(query, catalogue, partKey) + direction * WEIGHT_STEP,
        ),
      ),
  );
}

/** Open a dialog with the score breakdown of `result`, fetched from /why-not. */
async function openExplanationDialog(result, query, catalogue) {
  const placeholder = renderLoading();
  const [seed, secondSeed] = query.artists;
  const compareUrl = buildUrl("compare", { a: seed?.artist, b: result.id });
  openDialog(
    `Why ${result.name}?`,
    h("p", result.sentence),
    placeholder,
    h(
      ".row",
      h("a.button", { href: buildArtistUrl(result.id) }, "Open the artist"),
      seed && !secondSeed && h("a.button", { href: compareUrl }, "Compare side by side"),
    ),
  );
  const explanation = apiPost("why-not", {
    ...buildSteerRequest(query),
    target: result.id,
    reasons: 12,
  });
  placeholder.replaceWith(
    await explanation.then(
      (response) => renderReasonTable(response.result, catalogue),
      renderError,
    ),
  );
}

/**
 * Create the list. `getQuery()` returns the current query and `updateQuery(edit)` edits it.
 * Feedback edits the query unless the optional `handleFeedback(result, feedback)` returns true.
 */
export function createSteerResultList({ label, catalogue, getQuery, updateQuery, handleFeedback }) {
  return createResultList({
    label,
    parts: catalogue.parts,
    getContributions(result) {
      const contributions = {};
      for (const [field, contribution] of Object.entries(result.fields)) {
        contributions[catalogue.getFieldPart(field)] =
          (contributions[catalogue.getFieldPart(field)] ?? 0) + contribution;
      }
      return contributions;
    },
    onFeedback: (result, feedback) =>
      handleFeedback?.(result, feedback) ||
      updateQuery((draft) => applyFeedback(draft, result.id, feedback)),
    onExplain: (result) => openExplanationDialog(result, getQuery(), catalogue),
    createReasonList() {
      const element = h("ul.steppers", { "aria-label": "Reasons" });
      const reconcile = createKeyedList(
        element,
        ({ field, term, contribution }) => `${field} ${term} ${contribution < 0}`,
        (reason) => ({ element: createReasonStepper(reason, catalogue, updateQuery) }),
      );
      return { element, update: (result) => reconcile(result.reasons.slice(0, REASON_COUNT)) };
    },
  });
}
