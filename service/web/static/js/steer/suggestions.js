// Suggested tags to add to a steering query.

import { apiGet } from "../core/api.js";
import { fetchArtist } from "../core/catalogue.js";
import { createKeyedList, h, setStyles } from "../core/dom.js";
import { createLoader } from "../core/loader.js";
import { createTagStepper } from "./results.js";

const MAX_SUGGESTIONS = 14;
const MAX_SEED_ARTISTS = 8;

/**
 * Fetch `[tag, weight]` pairs: the tags of `artists`, else the tags similar to the first of `tags`,
 * else the most common tags.
 */
async function fetchCandidateTags({ artists, tags }) {
  if (artists.length) {
    const artistDetails = await Promise.all(artists.map(fetchArtist));
    return artistDetails.flatMap(({ aura }) => aura.map(({ tag, weight }) => [tag, weight]));
  }
  if (tags.length) {
    const { similar } = await apiGet("tag", { tag: tags[0], limit: 2 * MAX_SUGGESTIONS });
    return similar.map(({ tag, score }) => [tag, score]);
  }
  const { results } = await apiGet("tags", { limit: 2 * MAX_SUGGESTIONS });
  return results.map(({ tag, artists: artistCount }) => [tag, artistCount]);
}

export function createSuggestionPanel(store) {
  const list = h("ul.steppers.scaled", { "aria-label": "Tags to steer by" });
  const heading = h("h2.label");
  let rankedTags = [];
  let previousSeedsJson;
  const reconcile = createKeyedList(
    list,
    ([tag]) => tag,
    ([tag]) => {
      const element = createTagStepper(h("span.term", h("span", tag)), tag, store.update);
      return {
        element,
        update: ([, weight]) =>
          setStyles(element, { "--relative-weight": weight / rankedTags[0][1] }),
      };
    },
  );

  function render() {
    const queryTags = new Set(store.state.tags.map(({ tag }) => tag));
    element.hidden = !reconcile(
      rankedTags.filter(([tag]) => !queryTags.has(tag)).slice(0, MAX_SUGGESTIONS),
    ).size;
  }

  const refresh = createLoader({
    load: fetchCandidateTags,
    onSuccess(candidates, { artists, tags }) {
      const weightByTag = new Map();
      for (const [tag, weight] of candidates)
        weightByTag.set(tag, (weightByTag.get(tag) ?? 0) + weight);
      rankedTags = [...weightByTag].sort((a, b) => b[1] - a[1]);
      const title = artists.length ? "Their tags" : tags.length ? "Related tags" : "Common tags";
      heading.textContent = `${title}: have less or more`;
      render();
    },
    // The result list reports the same error.
    onError: () => (element.hidden = true),
  });

  const element = h("section.stack", { hidden: true }, heading, list);
  return {
    element,
    setState(query) {
      const getPositiveTerms = (kind) =>
        query[`${kind}s`].filter((term) => term.weight > 0).map((term) => term[kind]);
      const artists = getPositiveTerms("artist").slice(0, MAX_SEED_ARTISTS);
      const seeds = { artists, tags: artists.length ? [] : getPositiveTerms("tag").slice(0, 1) };
      const seedsJson = JSON.stringify(seeds);
      if (seedsJson !== previousSeedsJson) refresh(seeds);
      previousSeedsJson = seedsJson;
      render();
    },
  };
}
