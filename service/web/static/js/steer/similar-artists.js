// The artist page's list of similar artists, whose controls open the steering page.

import { createRelatedSwitch, renderNoResults } from "../components/filters.js";
import { createPopularityFilter } from "../components/popularity.js";
import { renderLegend } from "../components/score.js";
import { renderError } from "../components/status-messages.js";
import { apiGet } from "../core/api.js";
import { h } from "../core/dom.js";
import { createLoader } from "../core/loader.js";
import { passUndoState } from "../core/undo-history.js";
import { buildUrl, replaceUrl } from "../core/urls.js";
import { buildSteerUrl, createQuery, parseSteerParams } from "./query-state.js";
import { createSteerResultList, REASON_COUNT } from "./results.js";

/** Render the artists similar to `artist`, with the filters in the URL's `params`. */
export function renderSimilarArtists(artist, catalogue, params) {
  const { popularity, include_related } = parseSteerParams(params);
  const filters = { popularity, include_related };
  const getQuery = () => ({ ...createQuery(artist.id), ...filters });
  const list = createSteerResultList({
    label: "Similar artists",
    catalogue,
    getQuery,
    updateQuery(edit) {
      const draft = getQuery();
      edit(draft);
      passUndoState(buildSteerUrl(draft), getQuery());
      location.assign(buildSteerUrl(draft));
    },
  });
  const refresh = createLoader({
    busyElement: list.element,
    load: () => apiGet("similar", { artist: artist.id, ...filters, reasons: REASON_COUNT }),
    onSuccess: (response) =>
      list.render(response.results, renderNoResults(response, catalogue, updateFilters)),
    onError: (error) => list.render([], renderError(error, { onRetry: refresh })),
  });
  const popularityFilter = createPopularityFilter((band) =>
    updateFilters(() => (filters.popularity = band || null)),
  );
  const relatedSwitch = createRelatedSwitch((value) =>
    updateFilters(() => (filters.include_related = value)),
  );

  function updateFilters(edit) {
    edit?.(filters);
    popularityFilter.setValue(filters.popularity);
    relatedSwitch.setValue(filters.include_related);
    replaceUrl(buildUrl("artist", { artist: artist.id, ...filters }));
    refresh();
  }

  updateFilters();
  return h(
    "section.similar.stack",
    h(
      ".list-header",
      h("h2", "Similar artists"),
      catalogue.with_popularity > 0 && popularityFilter.element,
    ),
    h(".list-header", relatedSwitch.element, renderLegend(catalogue.parts)),
    list.element,
    h("p.hint", "Press − or + on any reason to steer by it."),
  );
}
