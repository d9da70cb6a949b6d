// Catalogue metadata, the grouping of fields into score parts, and a cache of artist details.

import { apiGet } from "./api.js";

const SCORE_PARTS = [
  { key: "tags", label: "Tags", description: "tags and genres" },
  { key: "links", label: "Connections", description: "shared members, labels, places and scenes" },
  { key: "bio", label: "Biography", description: "words in biographies" },
  { key: "texts", label: "Texts", description: "words in this catalogue's own texts" },
  { key: "people", label: "Listeners", description: "the same people playing or tagging both" },
];

/** Return the key of the score part to which an index field belongs. */
function classifyField(field) {
  if (field.holds_tags) return "tags";
  if (field.own_text) return "texts";
  if (field.people) return "people";
  return field.shown_as === "bio" ? "bio" : "links";
}

/**
 * Fetch the index status, extended with the scored `fields`, the score `parts` that have data, and
 * `getFieldPart(displayName)`, which maps a reason's field to the key of its part.
 */
export async function fetchCatalogueInfo() {
  const [indexStatus, fieldsResponse] = await Promise.all([apiGet("index"), apiGet("fields")]);
  const fields = fieldsResponse.fields.map((field) => ({ ...field, part: classifyField(field) }));
  const hasData = (part) =>
    fields.some((field) => field.part === part.key && field.artists && field.weight);
  return {
    ...indexStatus,
    fields,
    parts: SCORE_PARTS.filter(hasData),
    getFieldPart: (displayName) =>
      fields.find((field) => field.shown_as === displayName)?.part ?? "links",
  };
}

const artistCache = new Map();

/** Fetch an artist's details. The promise is cached unless it rejects. */
export function fetchArtist(artist) {
  if (!artistCache.has(artist)) {
    const promise = apiGet("artist", { artist });
    artistCache.set(artist, promise);
    promise.catch(() => artistCache.delete(artist));
  }
  return artistCache.get(artist);
}
