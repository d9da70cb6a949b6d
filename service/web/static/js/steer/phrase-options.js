// Combobox options for typed phrases. The server parses them; see docs/phrases.md.

import { createGlyph, findArtists, findTags } from "../components/search-inputs.js";
import { apiGet } from "../core/api.js";
import { capitalise } from "../core/format.js";

/** A rarer tag is listed after the artists whose names contain the same text. */
const LEADING_TAG_MIN_ARTISTS = 25;
const MODIFIER_PREFIX = "but ";
const EXAMPLE_MODIFIERS = ["recent", "obscure"];

export const fetchInterpretation = (phrase) => apiGet("phrase", { phrase });

/** Return whether the /steer request `body` has anything to rank by. */
export const hasSeed = ({ artists = [], tags = [], must = [] }) =>
  must.length > 0 || [...artists, ...tags].some(({ weight }) => weight > 0);

const createPhraseOption = ({ summary, query }, inputText) => ({
  label: capitalise(summary),
  kind: "Steer",
  marker: createGlyph("→"),
  body: query,
  inputText,
});

/** Return the suggestions for the first unknown text, and the message that reports them all. */
function reportUnknownTexts({ unknown }, prefixLength = 0) {
  const options = unknown[0].suggestions.map(({ text, phrase }) => ({
    label: text,
    detail: phrase.slice(prefixLength) !== text && phrase.slice(prefixLength),
    marker: createGlyph("?"),
    replacement: phrase.slice(prefixLength),
    isGuess: true,
  }));
  const details = [...unknown.map(({ detail }) => detail), options.length ? "Did you mean:" : ""];
  return { options, message: `Not understood: ${details.join(" ")}` };
}

/**
 * Return `{ options, message }` for an artist, a tag or a phrase. An option has `artist`, `tag`,
 * or the /steer `body` of the phrase. Matches that are only similar to `text` are guesses.
 */
export async function findQueryOptions(text) {
  const [artistMatches, tagMatches, interpretation] = await Promise.all([
    findArtists(text, 5),
    findTags(text, 3),
    fetchInterpretation(text),
  ]);
  const { clauses, unknown, phrase } = interpretation;
  const [first, ...others] = [...clauses, ...unknown];
  const artists = artistMatches.map((option) => ({ ...option, isGuess: option.isApproximate }));
  const tags = tagMatches.map((option) => ({
    ...option,
    isGuess: option.tag !== first.value && !option.tag.includes(text.toLowerCase()),
  }));
  const likelyMatches = [...artists, ...tags].filter(({ isGuess }) => !isGuess);

  const isSingleName =
    !others.length && first.text === phrase && !first.operator && first.kind !== "filter";
  if (isSingleName) {
    const isLeading = ({ tag, artistCount }) =>
      first.kind === "tag" &&
      tag === first.value &&
      (artistCount >= LEADING_TAG_MIN_ARTISTS || !artists[0]?.label.toLowerCase().includes(tag));
    const options = new Set([...tags.filter(isLeading), ...likelyMatches, ...artists, ...tags]);
    const message = likelyMatches.length ? "" : `Not understood: ${first.detail}`;
    return { options: [...options], message };
  }
  if (!unknown.length)
    return { options: [createPhraseOption(interpretation, text), ...likelyMatches] };
  const { options, message } = reportUnknownTexts(interpretation);
  return { options: [...likelyMatches, ...options], message: likelyMatches.length ? "" : message };
}

/** Return `{ options, message }` for the Y of "like X but Y", with completions of a tag. */
export async function findModifierOptions(text) {
  const [tags, interpretation] = await Promise.all([
    findTags(text, 5),
    text && fetchInterpretation(MODIFIER_PREFIX + text),
  ]);
  if (interpretation?.unknown?.length)
    return reportUnknownTexts(interpretation, MODIFIER_PREFIX.length);
  const isCompletion = ({ tag }) => tag !== text.toLowerCase() && tag.includes(text.toLowerCase());
  const filters = EXAMPLE_MODIFIERS.map((label) => ({
    label,
    kind: "Filter",
    marker: createGlyph("→"),
  }));
  const completions = [...tags.filter(isCompletion), ...(text ? [] : filters)].map((option) => ({
    ...option,
    replacement: option.label,
    isGuess: true,
  }));
  return {
    options: text ? [createPhraseOption(interpretation, text), ...completions] : completions,
  };
}
