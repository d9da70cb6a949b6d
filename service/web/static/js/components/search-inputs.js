// Option providers for the search inputs: artists, tags and listeners.

import { apiGet } from "../core/api.js";
import { h } from "../core/dom.js";
import { capitalise, formatCount } from "../core/format.js";
import { createAvatar, describeArtist, setAvatarColors } from "./avatar.js";

export const createGlyph = (text) => h("span.option-glyph", { "aria-hidden": "true" }, text);

/** Return artist options. Those that would be displayed identically include their id. */
export async function findArtists(text, limit = 7) {
  const { results } = await apiGet("search", { q: text, limit });
  const details = results.map(describeArtist);
  const displayTexts = results.map((artist, index) => artist.name + details[index]);
  const isAmbiguous = (index) =>
    displayTexts.indexOf(displayTexts[index]) !== displayTexts.lastIndexOf(displayTexts[index]);
  return results.map((artist, index) => ({
    artist: artist.id,
    label: artist.name,
    isApproximate: artist.approximate,
    detail: [
      artist.matched !== artist.name && `also “${artist.matched}”`,
      details[index],
      isAmbiguous(index) && artist.id,
    ]
      .filter(Boolean)
      .join(" · "),
    kind: capitalise(artist.popularity ?? "artist"),
    marker: setAvatarColors(createAvatar(), artist.name, artist.tags),
  }));
}

export async function findTags(text, limit = 6) {
  const { results } = await apiGet("tags", { q: text, limit });
  return results.map(({ tag, artists: artistCount }) => ({
    tag,
    artistCount,
    label: tag,
    detail: formatCount(artistCount, "artist"),
    kind: "Tag",
    marker: createGlyph("#"),
  }));
}

export async function findListeners(text) {
  const { listeners } = await apiGet("listeners", { q: text, limit: 7 });
  return listeners.map(({ name, artists: artistCount }) => ({
    listener: name,
    label: name,
    detail: formatCount(artistCount, "artist"),
    kind: "Listener",
  }));
}
