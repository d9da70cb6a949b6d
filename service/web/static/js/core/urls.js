// URL construction, and the `name~weight` syntax of query parameters.

/** Build a relative URL. An array value repeats its parameter; empty values are omitted. */
export function buildUrl(path, params = {}) {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((item) => item != null && item !== "")
      .map((item) => [name, item]),
  );
  const queryString = String(new URLSearchParams(pairs)).replace(
    /%(3A|7E|2C)/g,
    decodeURIComponent,
  );
  return queryString ? `${path}?${queryString}` : path;
}

export const buildArtistUrl = (artist) => buildUrl("artist", { artist });
export const buildTagUrl = (tag) => buildUrl("tag", { tag });

const WEIGHTED_NAME_PATTERN = /^(.+)~(-?\d+(?:\.\d+)?)$/s;

/** Format as `indie~0.5`. A weight of 1 is omitted unless `name` itself looks weighted. */
export const formatWeightedName = (name, weight) =>
  weight === 1 && !WEIGHTED_NAME_PATTERN.test(name) ? name : `${name}~${Number(weight.toFixed(6))}`;

/** Parse `name~weight` into `[name, weight]`. The weight defaults to 1. */
export function parseWeightedName(text) {
  const [, name, weight] = WEIGHTED_NAME_PATTERN.exec(text) ?? [null, text, 1];
  return [name, Number(weight)];
}

/** Replace the current URL without adding a history entry, and keep the entry's state. */
export const replaceUrl = (url) => history.replaceState(history.state, "", url);

/** Return `url` if its scheme is http or https, otherwise null. */
export const sanitiseHttpUrl = (url) => (/^https?:\/\//i.test(url ?? "") ? url : null);
