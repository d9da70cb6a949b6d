// Detail dialogs for the rows of the three columns: the text equivalent of the provenance edges.

import { getTagsByVotes } from "../components/avatar.js";
import { openDialog } from "../components/dialog.js";
import { createSwatch, renderScoreTable } from "../components/score.js";
import { showErrorToast } from "../components/status-messages.js";
import { fetchArtist } from "../core/catalogue.js";
import { h } from "../core/dom.js";
import { formatCount, formatDecimal, formatList, formatPercent } from "../core/format.js";
import { buildArtistUrl } from "../core/urls.js";
import { SOURCES } from "./state.js";

const MAX_ROWS = 10;

const findSource = (key) => SOURCES.find((source) => source.key === key);
const findContextItem = (response, source, id) =>
  response.context.find((entry) => entry.source === source)?.items.find((item) => item.id === id);
const findArtistName = (response, id) => response.profile.find((entry) => entry.id === id)?.name;

/** Render the largest `[label, value]` rows under `title`. Return false if there are none. */
function renderValueList(title, rows, formatValue) {
  const topRows = rows.toSorted((a, b) => b[1] - a[1]).slice(0, MAX_ROWS);
  const renderRow = ([label, value]) =>
    h("li", h("span", label), h("span.numeric", formatValue(value)));
  return rows.length > 0 && [h("h3.label", title), h("ul.value-list", topRows.map(renderRow))];
}

function renderArtistTags(id) {
  const tags = h("p.hint");
  fetchArtist(id).then(
    (artist) => tags.append(getTagsByVotes(artist).slice(0, 8).join(", ")),
    showErrorToast,
  );
  return tags;
}

const renderArtistLink = (id) =>
  h(".row", h("a.button", { href: buildArtistUrl(id) }, "Open the artist"));

/** Open a dialog with the context items to which the profile artist `id` adds weight. */
export function openProfileDetails(response, id) {
  const { name, plays } = response.profile.find((entry) => entry.id === id);
  const itemContributions = response.context.flatMap(({ source, items }) =>
    items
      .filter(({ edges }) => edges[id])
      .map(({ label, edges }) => [[createSwatch(source), label], edges[id]]),
  );
  const playCount = plays > 0 && h("p", `${formatCount(plays, "play")}.`);
  openDialog(
    name,
    renderArtistTags(id),
    playCount,
    renderValueList("Adds weight to", itemContributions, formatDecimal),
    renderArtistLink(id),
  );
}

/** Open a dialog with a context item's contributing artists and the results that it affects. */
export function openItemDetails(response, source, id) {
  const { label, edges, default_weight: defaultWeight } = findContextItem(response, source, id);
  const artistShares = Object.entries(edges).map(([artist, contribution]) => [
    findArtistName(response, artist) ?? artist,
    contribution / defaultWeight,
  ]);
  const resultContributions = response.results.flatMap(({ name, reasons }) =>
    reasons
      .filter((reason) => reason.field === source && reason.item === id)
      .map((reason) => [name, reason.contribution]),
  );
  openDialog(
    label,
    h(
      "p.hint",
      createSwatch(source),
      `${findSource(source).label}: ${findSource(source).description.toLowerCase()}.`,
    ),
    renderValueList("Comes from your artists", artistShares, formatPercent),
    renderValueList("Adds to the score of", resultContributions, formatDecimal) ||
      h("p", "It is no main reason for any result."),
  );
}

/** Open a dialog with a result's score breakdown and the profile artists behind each reason. */
export function openResultDetails(response, result) {
  const getLabel = ({ field, item, term }) => {
    const edges = Object.entries(findContextItem(response, field, item)?.edges ?? {});
    const names = edges.sort((a, b) => b[1] - a[1]).map(([id]) => findArtistName(response, id));
    const topNames = names.filter((name) => name && name !== term).slice(0, 3);
    return [term, topNames.length > 0 && h("small", `from ${formatList(topNames)}`)];
  };
  openDialog(
    `Why ${result.name}?`,
    renderArtistTags(result.id),
    h("p", result.sentence),
    renderScoreTable(result, { parts: SOURCES, getPartKey: ({ field }) => field, getLabel }),
    renderArtistLink(result.id),
  );
}
