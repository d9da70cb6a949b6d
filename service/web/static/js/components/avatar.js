// Artist avatars and cards. Colours are hashed from tags, so similar artists get similar colours.

import { h, setStyles } from "../core/dom.js";
import { buildArtistUrl } from "../core/urls.js";
import { renderPopularity } from "./popularity.js";

/** Map `text` to a hue from 0 to 359 with the FNV-1a hash. */
export function computeHue(text) {
  let hash = 2166136261;
  for (const character of text) hash = Math.imul(hash ^ character.codePointAt(0), 16777619);
  return (hash >>> 0) % 360;
}

/**
 * Set the avatar colour properties on `element` from the first three `tags`, falling back on
 * `name`. Descendant avatars inherit them. Return `element`.
 */
export function setAvatarColors(element, name, tags) {
  const [first = name, second = first + name, third = name] = tags;
  setStyles(element, {
    "--hue-1": computeHue(first),
    "--hue-2": computeHue(second),
    "--hue-3": computeHue(third),
    "--avatar-angle": `${computeHue(name)}deg`,
  });
  return element;
}

export const createAvatar = () => h("span.avatar", { "aria-hidden": "true" });

/** Return an artist's tag names by descending vote count, the order of list responses. */
export const getTagsByVotes = ({ aura }) =>
  aura.toSorted((a, b) => b.votes - a.votes).map(({ tag }) => tag);

export const createArtistAvatar = (artist) =>
  setAvatarColors(createAvatar(), artist.name, getTagsByVotes(artist));

/** Return the disambiguation and tags that distinguish artists with the same name. */
export const describeArtist = ({ disambiguation, tags = [] }) =>
  [disambiguation, tags.join(", ")].filter(Boolean).join(" · ");

export const renderArtistCards = (artists, getDescription = describeArtist) =>
  h(
    "ul.cards",
    artists.map((artist) => {
      const text = h("span", h("strong", artist.name), h("small", getDescription(artist)));
      text.append(renderPopularity(artist.popularity));
      const card = h("a.card", { href: buildArtistUrl(artist.id) }, createAvatar(), text);
      return h("li", setAvatarColors(card, artist.name, artist.tags));
    }),
  );
