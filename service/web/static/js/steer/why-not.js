// The "Why not?" panel: a target artist's rank for a query, or the filters that exclude the artist.

import { createCombobox } from "../components/combobox.js";
import { formatCountries } from "../components/countries.js";
import { findArtists } from "../components/search-inputs.js";
import { renderError } from "../components/status-messages.js";
import { apiPost } from "../core/api.js";
import { h, setChildren } from "../core/dom.js";
import { createLoader } from "../core/loader.js";
import { buildSteerRequest, isQueryEmpty } from "./query-state.js";
import { renderReasonTable } from "./results.js";

const EXCLUSION_TEXTS = {
  must: (tag) => `they are not tagged ${tag}`,
  never: (tag) => `they are tagged ${tag}`,
  popularity: (band) => `they are not in the ${band} band`,
  began_after: (year) => `they are not known to have started since ${year}`,
  active_before: (year) => `they are not known to have been active by ${year}`,
  country: (codes) => `they are not known to be from ${formatCountries(codes.split(/\W+/))}`,
  include_related: () => "members and side projects are switched off",
  exclude: () => "you blocked them",
};

/**
 * Describe the filters that exclude the target. Fall back on the server's `detail` if there are
 * none, or if one has no entry in EXCLUSION_TEXTS.
 */
function formatSummary({ result, removed_by: filters, detail }) {
  const reasons = filters.map((filter) => {
    const [option] = filter.split("=");
    return EXCLUSION_TEXTS[option]?.(filter.slice(option.length + 1));
  });
  if (!reasons.length || !reasons.every(Boolean)) return detail;
  return `${result.name} is left out because ${reasons.join(", and ")}.`;
}

/** Create the panel. `setState(query)` refreshes the explanation for a changed query. */
export function createWhyNotPanel(catalogue, title = "Why not…?") {
  const details = h(".stack");
  const summary = h("p.why-not-summary", { role: "status" });
  let [query, target] = [null, null];
  const refresh = createLoader({
    load: (body) => apiPost("why-not", body),
    onSuccess(response) {
      summary.textContent = formatSummary(response);
      setChildren(
        details,
        response.result.reasons.length > 0 && [
          h("h3.label", "What they share"),
          renderReasonTable(response.result, catalogue),
        ],
      );
    },
    onError(error) {
      summary.textContent = "";
      setChildren(details, renderError(error, { onRetry: requestExplanation }));
    },
  });
  const requestExplanation = () =>
    target && !isQueryEmpty(query) && refresh({ ...buildSteerRequest(query), target, reasons: 6 });
  const targetInput = createCombobox({
    label: "Why not this artist?",
    placeholder: "Name an artist you expected",
    keepsLabel: true,
    findOptions: findArtists,
    onSelect({ artist }) {
      target = artist;
      requestExplanation();
    },
  });
  const element = h("section.panel.stack", h("h2", title), targetInput.element, summary, details);
  return {
    element,
    setState(newQuery) {
      query = newQuery;
      element.hidden = isQueryEmpty(query);
      requestExplanation();
    },
  };
}
