// The recommend page, after TasteWeights: weighted profile, context and result columns.

import { createBlocklistPanel } from "../components/blocklist.js";
import { createRadioGroup, createSlider } from "../components/controls.js";
import { copyLink, createExportButtons } from "../components/export.js";
import { submitFeedback } from "../components/feedback.js";
import { renderNoResults } from "../components/filters.js";
import { createPlaylistButton } from "../components/playlist-dialog.js";
import { createPopularityFilter } from "../components/popularity.js";
import { createResultList } from "../components/result-list.js";
import {
  queueToast,
  renderEmptyState,
  renderError,
  showToast,
} from "../components/status-messages.js";
import { apiPost } from "../core/api.js";
import { createButton, createIcon, h, setText } from "../core/dom.js";
import { formatPercent } from "../core/format.js";
import { createLoader } from "../core/loader.js";
import { createStore, setMembership } from "../core/store.js";
import { buildUrl, replaceUrl } from "../core/urls.js";
import { createContextColumn } from "../recommend/context.js";
import { openItemDetails, openProfileDetails, openResultDetails } from "../recommend/details.js";
import { createEdgeLayer } from "../recommend/edges.js";
import { addArtist, addEditedRows, createProfileColumn } from "../recommend/profile.js";
import { findContributingArtists } from "../recommend/provenance.js";
import { renderStartPage } from "../recommend/start-page.js";
import {
  buildRecommendRequest,
  buildRecommendUrl,
  getStoredHistory,
  parseRecommendParams,
  resolveArtists,
  SOURCES,
  STRATEGIES,
} from "../recommend/state.js";
import { buildSteerUrl, createQuery } from "../steer/query-state.js";

const RESPONSE_LIMITS = { reasons: 8, profile_limit: 60, context_limit: 12 };
const MAX_STEER_SEEDS = 5;
const STEER_NOTICE =
  "Steering can list artists that were already played. Blocked artists stay out.";

const renderColumn = (stepNumber, title, hint, ...content) =>
  h(
    "section.column",
    h(".column-header", h("h2", h("span.step-number", stepNumber), title), h("p.hint", hint)),
    content,
  );

/** Submit `feedback` for a stored listener; without one, apply it to the page state. */
function handleFeedback(store, result, feedback, onChange) {
  const { listener } = store.state;
  if (listener) return submitFeedback(listener, result, feedback, onChange);
  store.update((state) => {
    if (feedback === "block") setMembership(state.exclude, result.id);
    else addArtist(state, result.id, feedback === "like" ? 1 : -0.5);
  });
  if (feedback === "block") showToast(`Blocked ${result.name}.`);
}

/** Render the three columns, or the start page if the URL specifies no profile. */
export default async function renderRecommendPage(params, catalogue) {
  const initialState = parseRecommendParams(params);
  const history = initialState.history ? getStoredHistory() : null;
  const resolved = await resolveArtists(initialState.artists);
  if (!initialState.listener && !history && !resolved.artists.length) {
    if (resolved.unmatched.length)
      showToast(`Not in this catalogue: ${resolved.unmatched.join(", ")}.`);
    if (initialState.history)
      showToast("A dropped history stays in the tab that read it. Drop it again.");
    return renderStartPage();
  }
  initialState.artists = resolved.artists;
  const fetchRecommendations = (state) =>
    apiPost("recommend", { ...buildRecommendRequest(state, history), ...RESPONSE_LIMITS }).then(
      (body) => addEditedRows(body, state),
    );
  let response = await fetchRecommendations(initialState);

  const store = createStore(initialState, handleStateChange);
  const profileColumn = createProfileColumn(store, {
    history,
    unmatched: resolved.unmatched,
    onOpen: (id) => openProfileDetails(response, id),
  });
  const contextColumn = createContextColumn(store, {
    onOpen: (source, id) => openItemDetails(response, source, id),
  });
  const list = createResultList({
    label: "Recommendations",
    parts: SOURCES,
    getContributions: (result) => result.sources,
    onFeedback: (result, feedback) =>
      handleFeedback(store, result, feedback, blocklistPanel.reload),
    onExplain: (result) => openResultDetails(response, result),
  });
  const createChangeHandler = (option) => (value) =>
    store.update((state) => (state[option] = value || null));
  const strategyControl = createRadioGroup("Strategy", STRATEGIES, createChangeHandler("strategy"));
  const [popularityFilter, blocklistPanel, strategyHint] = [
    createPopularityFilter(createChangeHandler("popularity")),
    createBlocklistPanel(store),
    h("span.hint"),
  ];
  const undoButton = createButton("Undo", store.undo, { iconName: "undo" });
  const clearEdits = (state) => ({ ...state, edits: [], sources: [], context: [] });
  const resetButton = createButton("Restore all", () => store.replace(clearEdits(store.state)));
  const steerLink = h(
    "a.button",
    { onclick: () => profileName && queueToast(STEER_NOTICE) },
    createIcon("sliders"),
    "Steer",
  );
  const adventureSlider = createSlider(store, {
    label: "Familiar to adventurous",
    step: 0.05,
    applyValue: (state, value) => (state.adventure = value),
  });
  const layout = h(
    ".recommend-layout",
    renderColumn(
      "1",
      "Your artists",
      "Slide to say how much each one matters.",
      profileColumn.content,
      blocklistPanel.element,
    ),
    renderColumn(
      "2",
      "What they lead to",
      "Each box is a source of ideas, with its own say.",
      contextColumn.content,
    ),
    renderColumn(
      "3",
      "Recommended for you",
      "Point at one, or ask why, to see where it came from.",
      h(".adventure", h("span", "Familiar"), adventureSlider.element, h("span", "Adventurous")),
      h(".scroll-container", list.element),
    ),
  );
  const edgeLayer = createEdgeLayer(layout, (node) =>
    revealProvenance(response.results.find(({ id }) => node === `result:${id}`)),
  );

  /** Move the rows that contribute to `result` to the top, so that their edges are visible. */
  function revealProvenance(result) {
    if (!result || !edgeLayer.isVisible()) return;
    contextColumn.moveToTop(result);
    profileColumn.moveToTop(findContributingArtists(response, result));
  }

  function renderColumns(newResponse, emptyState) {
    response = newResponse;
    list.render(response.results, emptyState);
    profileColumn.render(response);
    contextColumn.render(response);
    edgeLayer.render(response);
  }

  function handleResponse(newResponse) {
    const isProfileEmpty =
      newResponse.profile.every(({ weight }) => weight <= 0) &&
      newResponse.profile_total <= newResponse.profile.length;
    const hint = "Add an artist that you like, or restore one.";
    renderColumns(
      newResponse,
      isProfileEmpty
        ? renderEmptyState("Nothing to go on", hint)
        : renderNoResults(newResponse, catalogue, store.update),
    );
  }

  const refresh = createLoader({
    busyElement: list.element,
    load: fetchRecommendations,
    onSuccess: handleResponse,
    onError: (error) =>
      renderColumns({ ...response, results: [] }, renderError(error, { onRetry: store.refresh })),
  });

  function updateControls(state) {
    strategyControl.setValue(state.strategy);
    setText(strategyHint, STRATEGIES.find(([key]) => key === state.strategy)[2]);
    popularityFilter.setValue(state.popularity);
    adventureSlider.setValue(state.adventure, `${formatPercent(state.adventure)} adventurous`);
    blocklistPanel.setState(state);
    undoButton.ariaDisabled = !store.canUndo();
    resetButton.ariaDisabled = JSON.stringify(clearEdits(state)) === JSON.stringify(state);
    const { artists } = buildRecommendRequest(state, history);
    const seeds = artists.filter(({ weight }) => weight).slice(0, MAX_STEER_SEEDS);
    const isOmitted = (artist) => !seeds.some((seed) => seed.artist === artist);
    const omittedIds = state.artists.map(({ artist }) => artist).filter(isOmitted);
    steerLink.href = state.listener
      ? buildUrl("steer", { listener: state.listener })
      : buildSteerUrl({
          ...createQuery(),
          artists: seeds,
          exclude: [...state.exclude, ...omittedIds],
        });
  }

  function handleStateChange(state, { isStepStart, isStepEnd }) {
    if (isStepStart) list.setBaseline({ isDragging: !isStepEnd });
    refresh(state);
    if (!isStepEnd) return;
    updateControls(state);
    replaceUrl(buildRecommendUrl(state));
  }

  handleResponse(response);
  updateControls(initialState);
  requestAnimationFrame(() => revealProvenance(response.results[0]));
  document.getElementById("main").classList.add("compact");
  const profileName = initialState.listener ?? history?.name;
  return [
    h(
      ".page-header",
      h(
        ".stack.dense",
        h("h1.headline", profileName ? ["The taste of ", h("em", profileName)] : "Your taste"),
        history && h("p.hint", history.note),
      ),
      h(
        ".row",
        undoButton,
        resetButton,
        steerLink,
        createPlaylistButton(() => ({
          ...buildRecommendRequest(store.state, history),
          ranking: "recommend",
          name: initialState.listener ? `${initialState.listener}’s mix` : "My mix",
        })),
        !profileName &&
          createButton("Share", () => copyLink(buildRecommendUrl(store.state)), {
            iconName: "share",
          }),
        initialState.listener &&
          h(
            "a.button",
            { href: buildUrl("account", { listener: initialState.listener }) },
            "Manage",
          ),
        h("a.button", { href: "recommend" }, "Start over"),
      ),
    ),
    h(
      ".toolbar",
      h(".row", strategyControl.element, strategyHint),
      h(
        ".row",
        catalogue.with_popularity > 0 && popularityFilter.element,
        createExportButtons(list.getResults),
      ),
    ),
    layout,
    list.shortcutButton,
  ];
}
