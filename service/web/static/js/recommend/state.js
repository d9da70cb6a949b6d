// The state of the recommend page, and its conversion to and from URLs and to request bodies.

import { apiPost } from "../core/api.js";
import { buildStorageKey } from "../core/session.js";
import { buildUrl, formatWeightedName, parseWeightedName } from "../core/urls.js";
import { getFilters, parseArtists, parseFilters } from "../steer/query-state.js";

export const SOURCES = [
  { key: "listeners", label: "Listeners", description: "What the fans of these artists also play" },
  { key: "aura", label: "Aura", description: "Tags and words that describe your artists" },
  { key: "links", label: "Links", description: "Genres, labels and places that they share" },
  { key: "friends", label: "Friends", description: "Friends whose taste is like yours" },
  { key: "experts", label: "Experts", description: "People who know your artists best" },
];

export const STRATEGIES = [
  ["weighted", "Weighted", "Adds up every source, by its weight."],
  ["mixed", "Mixed", "The sources take turns to pick."],
  ["cross-source", "Cross-source", "Favours artists that several sources agree on."],
];

/** An uploaded history is stored in the tab's sessionStorage, never in the URL. */
const HISTORY_KEY = buildStorageKey("history");
export const getStoredHistory = () => JSON.parse(sessionStorage.getItem(HISTORY_KEY));
export const storeHistory = (history) =>
  sessionStorage.setItem(HISTORY_KEY, JSON.stringify(history));

/** Resolve `{ artist, weight }` names to ids. Return `{ artists, unmatched }`. */
export async function resolveArtists(artists) {
  if (!artists.length) return { artists, unmatched: [] };
  const minimalOptions = {
    limit: 1,
    reasons: 0,
    profile_limit: 0,
    context_limit: 0,
    skip_unknown: true,
  };
  const { seeds, unmatched } = await apiPost("recommend", { artists, ...minimalOptions });
  return { artists: seeds.map(({ id, weight }) => ({ artist: id, weight })), unmatched };
}

/**
 * Parse URL search parameters into the state. `artists` were entered by the user. `edits`,
 * `sources` and `context` are `[key, weight]` overrides for artists, sources and context items.
 */
export function parseRecommendParams(params) {
  const getWeightedNames = (name) => params.getAll(name).map(parseWeightedName);
  return {
    listener: params.get("listener"),
    history: params.has("history"),
    artists: parseArtists(params),
    edits: getWeightedNames("edit"),
    sources: getWeightedNames("source"),
    context: getWeightedNames("item"),
    strategy: params.get("strategy") ?? "weighted",
    adventure: Math.min(1, Math.max(0, Number(params.get("adventure")) || 0)),
    exclude: params.getAll("exclude"),
    ...parseFilters(params),
  };
}

export function buildRecommendUrl(state) {
  const formatPairs = (pairs) => pairs.map((pair) => formatWeightedName(...pair));
  return buildUrl("recommend", {
    listener: state.listener,
    history: state.history ? "dropped" : null,
    like: formatPairs(state.artists.map(({ artist, weight }) => [artist, weight])),
    edit: formatPairs(state.edits),
    source: formatPairs(state.sources),
    item: formatPairs(state.context),
    strategy: state.strategy === "weighted" ? null : state.strategy,
    adventure: state.adventure || null,
    exclude: state.exclude,
    ...getFilters(state),
  });
}

export const buildItemKey = (source, item) => `${source}:${item}`;

export const getEdit = (state, listName, key) =>
  state[listName].find(([editKey]) => editKey === key)?.[1];

/** Set the override for `key` in `state[listName]`, or delete it if `weight` is undefined. */
export function setEdit(state, listName, key, weight) {
  const edits = new Map(state[listName]);
  if (weight === undefined) edits.delete(key);
  else edits.set(key, weight);
  state[listName] = [...edits];
}

/** Return a Map from artist id to weight before edits, for history and entered artists. */
export const getBaseWeights = (state, history) =>
  new Map(
    [...(history?.artists ?? []), ...state.artists].map((entry) => [entry.artist, entry.weight]),
  );

/**
 * Build the request body for /recommend. `history.alsoKnown` holds the artists outside the
 * profile that were played, or may have been under another spelling; they are excluded.
 */
export function buildRecommendRequest(state, history) {
  const weights = new Map([...getBaseWeights(state, history), ...state.edits]);
  return {
    listener: state.listener,
    artists: [...weights].map(([artist, weight]) => ({ artist, weight })),
    sources: Object.fromEntries(state.sources),
    context: state.context.map(([key, weight]) => {
      const [source] = key.split(":");
      return { source, item: key.slice(source.length + 1), weight };
    }),
    strategy: state.strategy,
    adventure: state.adventure,
    exclude: [...state.exclude, ...(history?.alsoKnown ?? [])],
    ...getFilters(state),
  };
}
