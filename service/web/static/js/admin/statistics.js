// The admin page's statistics: counts, coverage by source and by field, and likely duplicates.

import { h } from "../core/dom.js";
import {
  capitalise,
  formatCount,
  formatInteger,
  formatPercent,
  formatTimestamp,
  renderMessage,
} from "../core/format.js";
import { buildArtistUrl } from "../core/urls.js";

/** Render each of `counts`, an object of artist counts, as a proportion of `totalCount`. */
function renderCoverage(title, hint, counts, totalCount) {
  const renderRow = ([name, artistCount]) =>
    h(
      "li",
      h("span", capitalise(name.replaceAll("_", " "))),
      h("span.gauge", {
        style: { "--fill-percent": formatPercent(artistCount / totalCount || 0) },
      }),
      h("span.numeric", formatInteger(artistCount)),
    );
  const rows = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  return h(
    "section.panel.stack",
    h("h2", title),
    h("p.hint", rows.length ? hint : "Nothing has been imported or crawled yet."),
    h("ul.coverage", rows.map(renderRow)),
  );
}

function renderDuplicates(groups) {
  const renderLink = ({ id, name }) =>
    h("span", h("a", { href: buildArtistUrl(id) }, name), " ", h("code", id));
  return h(
    "details.panel",
    h("summary", `${formatCount(groups.length, "group")} of likely duplicates`),
    renderMessage("`tagaura merge` joins two that are the same artist."),
    h(
      "ul.value-list",
      groups.map((group) => h("li.row", group.map(renderLink))),
    ),
  );
}

/** Render a /status response as `{ summary, details }`, for above and below the jobs panel. */
export function renderStatistics(status) {
  const { index } = status;
  const renderStatistic = (label, value) =>
    h(".panel", h("dt", label), h("dd", formatInteger(value)));
  const attributeCounts = index && {
    popularity: index.with_popularity,
    years: index.with_years,
    MBID: index.with_mbid,
  };
  const notes = status.notes.filter((note) => !index?.notes.includes(note));
  return {
    summary: [
      h(
        "dl.stats",
        renderStatistic("Artists served", index?.artists ?? 0),
        renderStatistic("Tags", index?.tags ?? 0),
        renderStatistic("Listeners", status.listeners),
        renderStatistic("Changes to index", status.unindexed_changes),
      ),
      notes.map((note) => h(".callout", renderMessage(note))),
    ],
    details: [
      h(
        ".equal-columns",
        renderCoverage(
          "Sources",
          "How many artists each source describes.",
          status.sources,
          status.artists,
        ),
        index &&
          renderCoverage(
            "Index",
            `Artists with each field, as of ${formatTimestamp(index.created)}.`,
            { ...index.fields, ...attributeCounts },
            index.artists,
          ),
      ),
      status.duplicates.length > 0 && renderDuplicates(status.duplicates),
      h("p.hint", "Data directory: ", h("code", status.folder)),
    ],
  };
}
