// A ranked list that is updated in place and marks rank changes.

import {
  createButton,
  createKeyedList,
  h,
  setChildren,
  setProperties,
  setText,
} from "../core/dom.js";
import { formatDecimal, formatList } from "../core/format.js";
import { isRepeatedClick } from "../core/repeated-click.js";
import { getSession } from "../core/session.js";
import { buildArtistUrl } from "../core/urls.js";
import { createAvatar, setAvatarColors } from "./avatar.js";
import { createLidarrControl } from "./lidarr-control.js";
import { renderPopularity } from "./popularity.js";
import { createScoreBar } from "./score.js";
import { renderLoading } from "./status-messages.js";

const reducedMotionQuery = matchMedia("(prefers-reduced-motion: reduce)");
const FEEDBACK_ACTIONS = [
  ["like", "Like", "like"],
  ["dislike", "Dislike", "dislike"],
  ["block", "Block", "never"],
];

/**
 * Create the list. `getContributions(result)` maps the keys of `parts` to their contributions to
 * the score. `onFeedback(result, feedback)` and `onExplain(result)` handle a row's buttons. The
 * optional `createReasonList()` returns `{ element, update(result) }` for each row.
 */
export function createResultList({
  label,
  parts,
  getContributions,
  onFeedback,
  onExplain,
  createReasonList,
}) {
  const list = h("ol.results", { "aria-label": label });
  const placeholder = h("div", renderLoading());
  const liveRegion = h("p.visually-hidden", { role: "status" });
  const element = h(".result-list", placeholder, list, liveRegion);
  const shortcutButton = h("button.results-shortcut", { type: "button", hidden: true });
  shortcutButton.onclick = () =>
    element.scrollIntoView({ behavior: reducedMotionQuery.matches ? "auto" : "smooth" });
  new IntersectionObserver(
    ([entry]) => shortcutButton.classList.toggle("list-visible", entry.isIntersecting),
    { rootMargin: "0px 0px -25% 0px" },
  ).observe(element);
  let currentResults = [];
  let baselineIds = null;
  let maxScore = 1;
  let shouldAnimate = false;
  let announceTimer;

  /** Return `[CSS class, badge text, ARIA label]` for a row's rank change since the baseline. */
  function describeRankChange(id, index) {
    if (!baselineIds) return ["", "", ""];
    const baselineIndex = baselineIds.indexOf(id);
    if (baselineIndex < 0) return ["new", "new", "is new"];
    if (baselineIndex === index) return ["", "", ""];
    const [direction, arrow] = baselineIndex > index ? ["up", "▲"] : ["down", "▼"];
    return [
      direction,
      `${arrow} ${Math.abs(baselineIndex - index)}`,
      `moved ${direction} ${Math.abs(baselineIndex - index)}`,
    ];
  }

  function createRow(initialResult) {
    let result = initialResult;
    const { id, name } = initialResult;
    const [rank, rankChange, score] = [
      h("span.rank"),
      h("span.rank-change", { role: "img" }),
      h("span.score"),
    ];
    const [scoreBar, sentence, reasonList] = [
      createScoreBar(parts),
      h("p.sentence"),
      createReasonList?.(),
    ];
    const explainOptions = { variant: ".borderless.small", label: `Why ${name}?` };
    const actions = [
      FEEDBACK_ACTIONS.map(([feedback, text, iconName]) =>
        createButton("", (event) => isRepeatedClick(event) || onFeedback(result, feedback), {
          variant: ".borderless.small",
          iconName,
          label: `${text} ${name}`,
        }),
      ),
      createButton("Why?", () => onExplain(result), explainOptions),
    ];
    const row = h(
      "li.result",
      { "data-node": `result:${id}` },
      h(".result-avatar", createAvatar(), rank),
      h(
        ".title",
        h("a", { href: buildArtistUrl(id) }, name),
        renderPopularity(initialResult.popularity),
        rankChange,
        getSession().has_lidarr && createLidarrControl(id),
      ),
      h(".actions", actions),
      sentence,
      h(".score-row", scoreBar.element, h("span.visually-hidden", "Score"), score),
      reasonList?.element,
    );
    setAvatarColors(
      row,
      name,
      initialResult.reasons.map((reason) => reason.tag ?? reason.term),
    );
    return {
      element: row,
      update(updatedResult, index) {
        result = updatedResult;
        const [direction, badgeText, ariaLabel] = describeRankChange(id, index);
        setProperties(rankChange, {
          hidden: !direction,
          ariaLabel,
          className: `rank-change ${direction}`,
          textContent: badgeText,
        });
        setText(rank, String(index + 1));
        setText(sentence, result.sentence);
        setText(score, formatDecimal(result.score));
        scoreBar.setValue(getContributions(result), result.score / maxScore);
        reasonList?.update(result);
      },
    };
  }

  const reconcile = createKeyedList(list, (result) => result.id, createRow);

  /** Animate rows from their `previousTops` to their current offsets (the FLIP technique). */
  function animateRows(previousTops) {
    const rows = [...list.children].filter((row) => previousTops.has(row));
    const offsets = rows.map((row) => previousTops.get(row) - row.offsetTop);
    rows.forEach((row, index) => {
      if (Math.abs(offsets[index]) < 2) return;
      const keyframes = { translate: [`0 ${offsets[index]}px`, "0 0"] };
      row.animate(keyframes, { duration: 220, easing: "ease-out" });
    });
  }

  const getTopNames = () => currentResults.slice(0, 3).map(({ name }) => name);

  /** Summarise the list in the ARIA live region. */
  function announceResults() {
    const newCount = baselineIds
      ? currentResults.filter(({ id }) => !baselineIds.includes(id)).length
      : 0;
    const topNames = formatList(getTopNames());
    liveRegion.textContent = currentResults.length
      ? `${newCount ? `${newCount} new. ` : ""}At the top: ${topNames}.`
      : "";
  }

  return {
    element,
    /** On narrow viewports, shows the top names and scrolls to the list when it is off screen. */
    shortcutButton,
    getResults: () => currentResults,
    /** Measure later rank changes against the current results. Rows are not animated in a drag. */
    setBaseline({ isDragging }) {
      shouldAnimate = !isDragging && !reducedMotionQuery.matches;
      baselineIds = currentResults.length ? currentResults.map(({ id }) => id) : null;
    },
    /** Render `results`, or `emptyState` if there are none. */
    render(results, emptyState) {
      const previousTops =
        shouldAnimate && new Map([...list.children].map((row) => [row, row.offsetTop]));
      currentResults = results;
      maxScore = Math.max(...results.map(({ score }) => score));
      setChildren(placeholder, !results.length && emptyState);
      reconcile(results);
      setProperties(shortcutButton, { hidden: !results.length });
      setText(shortcutButton, `↓ ${getTopNames().join(" · ")}`);
      if (previousTops) animateRows(previousTops);
      clearTimeout(announceTimer);
      announceTimer = setTimeout(announceResults, 500);
    },
  };
}
