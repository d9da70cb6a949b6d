// The state of a steering query: its mutations, and conversion to and from URLs and request bodies.

import { setMembership } from "../core/store.js";
import { buildUrl, formatWeightedName, parseWeightedName } from "../core/urls.js";

export const WEIGHT_STEP = 0.5;
export const MAX_WEIGHT = 2;
const FILTER_PARSERS = { popularity: String, began_after: Number, active_before: Number };

/**
 * Create a query with `artists` at weight 1. Invariant: every tag in `must` or `never` is also in
 * `tags`, possibly with weight 0.
 */
export const createQuery = (...artists) => ({
  artists: artists.map((artist) => ({ artist, weight: 1 })),
  tags: [],
  must: [],
  never: [],
  exclude: [],
  fields: null,
  listener: null,
  popularity: null,
  began_after: null,
  active_before: null,
  country: [],
  include_related: null,
  diversity: 0,
  // Request options of a saved cloud or a phrase for which the page has no control.
  extraOptions: {},
});

/** Return the term `name` of `kind` ("artist" or "tag"), adding it at weight 0 if absent. */
export function getOrAddTerm(query, kind, name) {
  const terms = query[`${kind}s`];
  if (!terms.some((term) => term[kind] === name)) terms.push({ [kind]: name, weight: 0 });
  return terms.find((term) => term[kind] === name);
}

/** Set a term's weight, clamped to ±MAX_WEIGHT, and remove a rule that contradicts its sign. */
export function setTermWeight(query, kind, name, weight) {
  getOrAddTerm(query, kind, name).weight = Number(
    Math.max(-MAX_WEIGHT, Math.min(MAX_WEIGHT, weight)).toFixed(2),
  );
  if (kind === "tag" && weight) setMembership(weight > 0 ? query.never : query.must, name, false);
}

export const stepTermWeight = (query, kind, name, direction) =>
  setTermWeight(
    query,
    kind,
    name,
    getOrAddTerm(query, kind, name).weight + direction * WEIGHT_STEP,
  );

/** Enable or disable `rule` ("must" or "never") for `tag`, zeroing a contradicting weight. */
export function setRule(query, rule, tag, isEnabled = true) {
  const term = getOrAddTerm(query, "tag", tag);
  setMembership(query.must, tag, isEnabled && rule === "must");
  setMembership(query.never, tag, isEnabled && rule === "never");
  if (isEnabled) term.weight = (rule === "must" ? Math.max : Math.min)(0, term.weight);
}

export function removeTerm(query, kind, name) {
  query[`${kind}s`] = query[`${kind}s`].filter((term) => term[kind] !== name);
  if (kind === "tag")
    for (const rule of [query.must, query.never]) setMembership(rule, name, false);
}

/** Apply `feedback` ("like", "dislike" or "block") on `artist` to the query. */
export function applyFeedback(query, artist, feedback) {
  if (feedback === "block") setMembership(query.exclude, artist);
  else setTermWeight(query, "artist", artist, feedback === "like" ? 1 : -WEIGHT_STEP);
}

/**
 * Apply the /steer `body` of a parsed phrase to `query`. `namesById` maps an artist's id to the
 * name under which the query already has that artist.
 */
export function applyPhrase(query, body, namesById = new Map()) {
  const { artists = [], tags = [], must = [], never = [], exclude = [], where, ...filters } = body;
  for (const { artist, weight } of artists) {
    setTermWeight(query, "artist", namesById.get(artist) ?? artist, weight);
    setMembership(query.exclude, artist, false);
  }
  for (const { tag, weight } of tags) setTermWeight(query, "tag", tag, weight);
  for (const tag of must) setRule(query, "must", tag);
  for (const tag of never) setRule(query, "never", tag);
  for (const artist of exclude) {
    removeTerm(query, "artist", namesById.get(artist) ?? artist);
    setMembership(query.exclude, artist);
  }
  const previousWhere = query.extraOptions.where;
  if (where) query.extraOptions.where = previousWhere ? `(${previousWhere}) AND ${where}` : where;
  Object.assign(query, filters);
}

/** Return the total weight of a score part's fields, as a multiple of the default. */
export function getPartWeight(query, catalogue, part) {
  const fields = catalogue.fields.filter((field) => field.part === part);
  const sumFields = (getWeight) => fields.reduce((total, field) => total + getWeight(field), 0);
  if (!query.fields) return 1;
  return (
    sumFields((field) => query.fields[field.name] ?? 0) / (sumFields((field) => field.weight) || 1)
  );
}

/**
 * Set a score part's field weights to `multiplier` (clamped to 0–3) times their defaults.
 * `query.fields` becomes null when all fields have their default weights.
 */
export function setPartWeight(query, catalogue, part, multiplier) {
  const fieldWeights =
    query.fields ?? Object.fromEntries(catalogue.fields.map((field) => [field.name, field.weight]));
  for (const { name, weight } of catalogue.fields.filter((field) => field.part === part)) {
    fieldWeights[name] = Number((weight * Math.max(0, Math.min(3, multiplier))).toFixed(6));
  }
  const isDefault = catalogue.fields.every(
    ({ name, weight }) => Math.abs(fieldWeights[name] - weight) < 1e-5,
  );
  query.fields = isDefault ? null : fieldWeights;
}

export const isQueryEmpty = (query) =>
  !query.must.length && ![...query.artists, ...query.tags].some(({ weight }) => weight);

export const getFilters = (state) =>
  Object.fromEntries(Object.keys(FILTER_PARSERS).map((option) => [option, state[option]]));

export function parseFilters(params) {
  const parseFilter = ([option, parse]) => [option, parse(params.get(option) ?? "") || null];
  return Object.fromEntries(Object.entries(FILTER_PARSERS).map(parseFilter));
}

const getNames = (params, name) => params.getAll(name).filter((value) => value.trim());

export const parseArtists = (params) =>
  [...new Map(getNames(params, "like").map(parseWeightedName))].map(([artist, weight]) => ({
    artist,
    weight,
  }));

/** Build the request body for /steer. */
export function buildSteerRequest({ extraOptions, ...query }) {
  return { ...extraOptions, ...query, tags: query.tags.filter(({ weight }) => weight) };
}

/** Convert a /steer request body, such as a saved cloud's, into a query. */
export function parseSteerRequest(body) {
  const query = createQuery();
  for (const [option, value] of Object.entries(body)) {
    if (option !== "extraOptions" && Object.hasOwn(query, option))
      query[option] = value ?? query[option];
    else if (value != null && !["limit", "offset"].includes(option))
      query.extraOptions[option] = value;
  }
  for (const term of [...query.artists, ...query.tags]) term.weight ??= 1;
  for (const tag of [...query.must, ...query.never]) getOrAddTerm(query, "tag", tag);
  return query;
}

export const buildSteerUrl = (query) =>
  buildUrl("steer", {
    like: query.artists.map(({ artist, weight }) => formatWeightedName(artist, weight)),
    tag: query.tags.map(({ tag, weight }) => formatWeightedName(tag, weight)),
    must: query.must,
    never: query.never,
    exclude: query.exclude,
    field: Object.entries(query.fields ?? {}).map((pair) => formatWeightedName(...pair)),
    listener: query.listener,
    ...getFilters(query),
    country: query.country,
    include_related: query.include_related,
    diversity: query.diversity || null,
    option: Object.entries(query.extraOptions).map(
      ([name, value]) => `${name}:${JSON.stringify(value)}`,
    ),
  });

/** Build the steering page's URL from the /steer bodies of parsed phrases. */
export function buildPhraseUrl(...bodies) {
  const query = createQuery();
  for (const body of bodies) applyPhrase(query, body);
  return buildSteerUrl(query);
}

/** Parse `name:value` into `[name, value]`. A value that is not JSON is kept as a string. */
function parseOption(text) {
  const [name] = text.split(":");
  try {
    return [name, JSON.parse(text.slice(name.length + 1))];
  } catch {
    return [name, text.slice(name.length + 1)];
  }
}

/** Parse URL search parameters into a query; the inverse of `buildSteerUrl`. */
export function parseSteerParams(params) {
  const getWeightedNames = (name) => [...new Map(getNames(params, name).map(parseWeightedName))];
  const query = parseSteerRequest({
    artists: parseArtists(params),
    tags: getWeightedNames("tag").map(([tag, weight]) => ({ tag, weight })),
    must: getNames(params, "must"),
    never: getNames(params, "never"),
    exclude: getNames(params, "exclude"),
    fields: params.has("field") ? Object.fromEntries(getWeightedNames("field")) : null,
    listener: params.get("listener"),
    ...parseFilters(params),
    country: getNames(params, "country").map((code) => code.toUpperCase()),
    include_related: { true: true, false: false }[params.get("include_related")],
    diversity: Number(params.get("diversity")) || 0,
  });
  return { ...query, extraOptions: Object.fromEntries(params.getAll("option").map(parseOption)) };
}
