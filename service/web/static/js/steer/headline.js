// Rendering of a query as a sentence, such as "Like Britney Spears, but more indie".

import { computeHue } from "../components/avatar.js";
import { formatCountries } from "../components/countries.js";
import { h } from "../core/dom.js";

const MAX_LISTED_TERMS = 3;
const BAND_ADJECTIVES = {
  popular: "popular",
  mainstream: "mainstream",
  hipster: "less known",
  rarities: "rare",
};

const renderTerm = (text) => h("em", { style: { "--hue": computeHue(text) } }, text);

/** Join as "a, b and c". If two or more phrases exceed `maxCount`, they become "N others". */
function joinPhrases(phrases, maxCount = Infinity, conjunction = "and") {
  const listedPhrases = phrases.length > maxCount + 1 ? phrases.slice(0, maxCount) : phrases;
  const items =
    listedPhrases === phrases
      ? listedPhrases
      : [...listedPhrases, `${phrases.length - maxCount} others`];
  return items.map((item, index) => [
    index > 0 && (index === items.length - 1 ? ` ${conjunction} ` : ", "),
    item,
  ]);
}

/** Render the sentence. `seeds` come from the response and supply the artists' names. */
export function renderHeadline(query, seeds) {
  const renderClause = (prefix, texts, conjunction) =>
    texts.length > 0 && [prefix, joinPhrases(texts.map(renderTerm), MAX_LISTED_TERMS, conjunction)];
  const getArtistNames = (sign) =>
    seeds.filter((seed) => seed.weight * sign > 0).map((seed) => seed.name);
  const getTagNames = (sign, excludedTags) =>
    query.tags
      .filter((entry) => entry.weight * sign > 0 && !excludedTags.includes(entry.tag))
      .map((entry) => entry.tag);
  const excludedCountries =
    String(query.extraOptions.where).match(/(?<=NOT country:)[A-Z]{2}/g) ?? [];
  const likeClause = renderClause("Like ", getArtistNames(1));
  const mainClause =
    likeClause || renderClause("Something ", [...query.must, ...getTagNames(1, query.must)]);
  const modifierClauses = [
    likeClause && renderClause("", query.must),
    likeClause && renderClause("more ", getTagNames(1, query.must)),
    renderClause("less ", getTagNames(-1, query.never)),
    renderClause("less like ", getArtistNames(-1)),
    query.country.length > 0 && ["from ", renderTerm(formatCountries(query.country))],
    excludedCountries.length > 0 && ["not from ", renderTerm(formatCountries(excludedCountries))],
    query.began_after && ["started since ", renderTerm(String(query.began_after))],
    query.active_before && ["active by ", renderTerm(String(query.active_before))],
    BAND_ADJECTIVES[query.popularity] && renderTerm(BAND_ADJECTIVES[query.popularity]),
    renderClause("never ", query.never, "or"),
  ].filter(Boolean);
  if (!mainClause) return "What are you in the mood for?";
  return [mainClause, modifierClauses.length > 0 && [", but ", joinPhrases(modifierClauses)]];
}
