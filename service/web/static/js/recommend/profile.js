// The profile column: the seed artists and their weights.

import { createCombobox } from "../components/combobox.js";
import { findArtists } from "../components/search-inputs.js";
import { h, setChildren, setText } from "../core/dom.js";
import { formatCount, formatInteger } from "../core/format.js";
import { createItemList, createItemRow } from "./item-row.js";
import { getBaseWeights, setEdit } from "./state.js";

const MAX_UNMATCHED_NAMES = 40;
const MAX_ROWS_WITHOUT_SCROLLING = 12;

/** Add `artist` to `state` at `weight`, replacing any earlier entry and weight edit. */
export function addArtist(state, artist, weight = 1) {
  state.artists = [...state.artists.filter((entry) => entry.artist !== artist), { artist, weight }];
  setEdit(state, "edits", artist, undefined);
}

/**
 * Return `response` with a profile row for every artist that the user entered or edited. Past
 * `profile_limit`, the server lists an artist only while it contributes to a listed item.
 */
export function addEditedRows(response, state) {
  const ids = new Set([
    ...state.edits.map(([id]) => id),
    ...state.artists.map(({ artist }) => artist),
  ]);
  for (const { id } of response.profile) ids.delete(id);
  const rows = response.seeds
    .filter(({ id }) => ids.has(id))
    .map(({ id, name, weight }) => ({ id, name, weight, default_weight: weight }));
  return { ...response, profile: [...response.profile, ...rows] };
}

export function createProfileColumn(store, { history, unmatched, onOpen }) {
  const list = h("ul.items.scroll-container", { "aria-label": "Profile" });
  const [hint, unmatchedDetails] = [h("p.hint"), h("details.hint", { hidden: true })];
  const artistInput = createCombobox({
    label: "Add an artist",
    findOptions: findArtists,
    onSelect: ({ artist }) => store.update((state) => addArtist(state, artist)),
  });
  const itemList = createItemList(list, ({ id, name }) =>
    createItemRow(store, {
      listName: "edits",
      key: id,
      label: name,
      node: `profile:${id}`,
      onOpen: () => onOpen(id),
    }),
  );

  /** Render the first of `names`, which are some of `totalCount` names that match no artist. */
  function renderUnmatched(names, totalCount) {
    unmatchedDetails.hidden = !names.length;
    const summary = `${formatCount(totalCount, "name")} not in this catalogue`;
    if (unmatchedDetails.firstChild?.textContent === summary) return;
    const text =
      names.slice(0, MAX_UNMATCHED_NAMES).join(", ") +
      (totalCount > MAX_UNMATCHED_NAMES ? "…" : "");
    setChildren(unmatchedDetails, h("summary", summary), h("p", text));
  }

  return {
    content: [artistInput.element, list, hint, unmatchedDetails],
    moveToTop(ids) {
      // All rows of a short profile are already visible.
      if (list.childElementCount > MAX_ROWS_WITHOUT_SCROLLING) itemList.moveToTop(ids);
    },
    render(response) {
      const baseWeights = getBaseWeights(store.state, history);
      const enteredIds = store.state.artists.map(({ artist }) => artist);
      const rows = response.profile.map((entry) => ({
        ...entry,
        defaultWeight: baseWeights.get(entry.id) ?? entry.default_weight,
        note: entry.opinion === "like" && "liked",
      }));
      itemList.render(rows, enteredIds.reverse());
      const omittedCount = response.profile_total - rows.length;
      const smallProfileHint =
        rows.length < 3 ? "Add a few more, and the picture gets sharper." : "";
      setText(
        hint,
        omittedCount > 0
          ? `And ${formatInteger(omittedCount)} more, which count too.`
          : smallProfileHint,
      );
      renderUnmatched(
        [...unmatched, ...(history?.unmatched ?? []), ...response.unmatched],
        unmatched.length + (history?.unmatchedTotal ?? 0) + response.unmatched_total,
      );
    },
  };
}
