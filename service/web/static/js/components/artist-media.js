// Links to an artist on other sites, and the artist's photo with its credit.

import { apiGet } from "../core/api.js";
import { createIcon, h, setChildren } from "../core/dom.js";
import { sanitiseHttpUrl } from "../core/urls.js";
import { createAvatar } from "./avatar.js";

const NEW_TAB = { target: "_blank", rel: "noopener noreferrer" };

/** Render `links`, which are `{ site, url, direct }`. A search has a different icon. */
export const renderExternalLinks = (name, links) =>
  h(
    ".row.external-links",
    links.map(({ site, url, direct }) => {
      const label = direct ? `${site}: ${name}` : `Search ${site} for ${name}`;
      return h(
        "a.button.borderless.small",
        { href: sanitiseHttpUrl(url), title: label, "aria-label": label, ...NEW_TAB },
        site,
        createIcon(direct ? "external-link" : "search"),
      );
    }),
  );

/** Render `text` as a link to another site, or as plain text unless `url` is an http(s) URL. */
export const renderOptionalLink = (text, url) =>
  sanitiseHttpUrl(url) ? h("a", { href: url, ...NEW_TAB }, text) : text;

function renderCredit({ author, licence, licence_url, source, source_url }) {
  return [
    author ? `Photo: ${author}, ` : "Photo: ",
    licence && [renderOptionalLink(licence, licence_url), ", "],
    "from ",
    renderOptionalLink(source, source_url),
  ];
}

/**
 * Create an avatar that the artist's photo replaces once it has loaded, and an element for its
 * credit. The avatar remains if there is no photo or its source is unavailable.
 */
export function createPortrait({ id, name }) {
  const [element, credit] = [h(".portrait", createAvatar()), h("p.attribution.photo-credit")];
  async function loadPhoto() {
    const { photo } = await apiGet("artist/photo", { artist: id });
    if (!photo) return;
    const image = h("img", { src: photo.data_url, alt: `A photo of ${name}` });
    await image.decode();
    setChildren(element, image);
    setChildren(credit, renderCredit(photo));
  }
  loadPhoto().catch(() => setChildren(credit));
  return { element, credit };
}
