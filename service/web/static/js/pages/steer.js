// The steering page: an editable query of artists, tags and filters, and its live results.

import { createBlocklistPanel } from "../components/blocklist.js";
import { createCombobox } from "../components/combobox.js";
import { fetchCountryCodes } from "../components/countries.js";
import { copyLink, createExportButtons } from "../components/export.js";
import { submitFeedback } from "../components/feedback.js";
import { createFilterPanel, renderNoResults } from "../components/filters.js";
import { createPlaylistButton } from "../components/playlist-dialog.js";
import { renderLegend } from "../components/score.js";
import { findListeners } from "../components/search-inputs.js";
import { renderEmptyState, renderError, showErrorToast } from "../components/status-messages.js";
import { apiGet, apiPost } from "../core/api.js";
import { fetchArtist } from "../core/catalogue.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { setTitle } from "../core/format.js";
import { createLoader } from "../core/loader.js";
import { isOperator } from "../core/session.js";
import { createStore } from "../core/store.js";
import { replaceUrl } from "../core/urls.js";
import { renderExamples } from "../steer/examples.js";
import { createWeightPanel } from "../steer/field-weights.js";
import { renderHeadline } from "../steer/headline.js";
import { findQueryOptions } from "../steer/phrase-options.js";
import {
  applyPhrase,
  buildSteerRequest,
  buildSteerUrl,
  createQuery,
  getOrAddTerm,
  isQueryEmpty,
  parseSteerParams,
  setTermWeight,
} from "../steer/query-state.js";
import { createTermList } from "../steer/query-terms.js";
import { createSteerResultList, REASON_COUNT } from "../steer/results.js";
import { openSavedCloudsDialog } from "../steer/saved-clouds.js";
import { createSuggestionPanel } from "../steer/suggestions.js";
import { createWhyNotPanel } from "../steer/why-not.js";

const PAGE_SIZE = 15;

/** Build a query from a listener's top tags, scaled so that the maximum weight is 1. */
async function fetchListenerQuery(listener) {
  const { tags } = await apiGet("listener/cloud", { listener, limit: 6 });
  const query = { ...createQuery(), listener };
  for (const { tag, weight } of tags) setTermWeight(query, "tag", tag, weight / tags[0].weight);
  return query;
}

/** Return a Map from the id of each artist in `query` to the name that the query uses. */
async function fetchNamesById({ artists }) {
  const results = await Promise.allSettled(artists.map(({ artist }) => fetchArtist(artist)));
  return new Map(results.map(({ value }, index) => [value?.id, artists[index].artist]));
}

/** Create the combobox that adds an artist, a tag or a phrase to the query. */
function createTermInput(store) {
  async function addOption({ body, artist, tag }) {
    const namesById = await fetchNamesById(store.state);
    store.update((query) => {
      if (body) return applyPhrase(query, body, namesById);
      const [kind, name] = tag ? ["tag", tag] : ["artist", namesById.get(artist) ?? artist];
      setTermWeight(query, kind, name, Math.max(1, getOrAddTerm(query, kind, name).weight));
    });
  }
  return createCombobox({
    label: "Add an artist or a tag",
    placeholder: "An artist, a tag, less pop…",
    findOptions: findQueryOptions,
    onSelect: addOption,
  }).element;
}

/** Render the placeholder for an empty query: examples and, for the operator, a listener input. */
function renderStartPrompt(store, catalogue) {
  const links = h("div");
  const listenerInput = createCombobox({
    label: "Start from a listener",
    suggestsWhenEmpty: true,
    findOptions: findListeners,
    onSelect: ({ listener }) => fetchListenerQuery(listener).then(store.replace, showErrorToast),
  });
  const text =
    "Add an artist you like, or a tag. Then turn anything up or down, and the list follows.";
  const element = renderEmptyState("Start anywhere", text, links, { headingTag: "h2" });
  if (isOperator()) element.append(listenerInput.element);
  renderExamples(catalogue).then((list) => setChildren(links, list), showErrorToast);
  return element;
}

export default async function renderSteerPage(params, catalogue) {
  let initialQuery = parseSteerParams(params);
  if (initialQuery.listener && isQueryEmpty(initialQuery))
    initialQuery = await fetchListenerQuery(initialQuery.listener);
  const countryCodes = await fetchCountryCodes();
  let limit = PAGE_SIZE;
  let startPrompt;
  const store = createStore(initialQuery, handleStateChange);
  const title = h("h1.headline", "Steer");
  const list = createSteerResultList({
    label: "Results",
    catalogue,
    getQuery: () => store.state,
    updateQuery: store.update,
    handleFeedback(result, feedback) {
      const { listener } = store.state;
      if (listener) submitFeedback(listener, result, feedback, blocklistPanel.reload);
      return listener && feedback === "block";
    },
  });
  const whyNotPanel = createWhyNotPanel(catalogue);
  const panels = [
    createTermList,
    createSuggestionPanel,
    createFilterPanel,
    createWeightPanel,
    createBlocklistPanel,
  ].map((createPanel) => createPanel(store, catalogue, countryCodes));
  const [termList, suggestionPanel, filterPanel, weightPanel, blocklistPanel] = panels;
  const undoButton = createButton("Undo", store.undo, { iconName: "undo" });
  const resetButton = createButton("Reset", () => store.replace(store.firstState));
  const showMoreButton = createButton("Show more", () => {
    limit += PAGE_SIZE;
    refresh(store.state);
  });
  const listHeader = h(
    ".list-header",
    h("p.hint", "Press − or + on any reason to have less or more of it."),
    renderLegend(catalogue.parts),
  );
  const listFooter = h(
    ".list-footer",
    showMoreButton,
    h(".row", createExportButtons(list.getResults)),
  );

  function renderResults(results, emptyState) {
    list.render(results, emptyState);
    listHeader.hidden = listFooter.hidden = !results.length;
    showMoreButton.hidden = results.length < limit || limit + PAGE_SIZE > 1000;
  }

  const refresh = createLoader({
    busyElement: list.element,
    load: (query) =>
      isQueryEmpty(query) ||
      apiPost("steer", { ...buildSteerRequest(query), limit, reasons: REASON_COUNT }),
    onSuccess(response, query) {
      setChildren(title, renderHeadline(query, response.seeds ?? []));
      if (isQueryEmpty(query)) {
        startPrompt ??= renderStartPrompt(store, catalogue);
        renderResults([], startPrompt);
      } else {
        renderResults(response.results, renderNoResults(response, catalogue, store.update));
      }
      setTitle(title.textContent);
    },
    onError: (error) => renderResults([], renderError(error, { onRetry: store.refresh })),
  });

  function handleStateChange(query, { isStepStart, isStepEnd }) {
    if (isStepStart) list.setBaseline({ isDragging: !isStepEnd });
    refresh(query);
    for (const panel of panels) panel.setState(query);
    undoButton.ariaDisabled = !store.canUndo();
    resetButton.ariaDisabled = JSON.stringify(query) === JSON.stringify(store.firstState);
    if (!isStepEnd) return;
    replaceUrl(buildSteerUrl(query));
    whyNotPanel.setState(query);
  }

  store.refresh();
  return [
    h(
      ".page-header",
      title,
      h(
        ".row",
        undoButton,
        resetButton,
        createPlaylistButton(() => ({
          ...buildSteerRequest(store.state),
          ranking: "steer",
          name: title.textContent,
        })),
        createButton("Saved clouds", () => openSavedCloudsDialog(store), { iconName: "save" }),
        createButton(
          "Share",
          () => copyLink(buildSteerUrl({ ...store.state, listener: null }), store.state.listener),
          {
            iconName: "share",
          },
        ),
      ),
    ),
    h(
      ".steer-layout",
      h(
        ".query-panel",
        h(
          "section.stack",
          h("h2.label", "Your mix"),
          createTermInput(store),
          termList.element,
          h("p.hint.drag-hint", "Drag a word to resize it, or use its slider."),
        ),
        suggestionPanel.element,
        h(
          "details.advanced-options",
          { open: matchMedia("(width >= 900px)").matches },
          h("summary", "Filters and fine-tuning"),
          filterPanel.element,
          weightPanel.element,
        ),
        blocklistPanel.element,
      ),
      h(
        ".stack",
        h("h2.visually-hidden", "Results"),
        listHeader,
        list.element,
        listFooter,
        whyNotPanel.element,
      ),
    ),
    list.shortcutButton,
  ];
}
