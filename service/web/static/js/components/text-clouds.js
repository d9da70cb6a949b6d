// An artist's word clouds, one for each of the catalogue's own text fields.

import { h } from "../core/dom.js";
import { buildUrl } from "../core/urls.js";
import { renderTagCloud } from "./tag-cloud.js";

const MAX_CLOUD_WORDS = 24;

/** Render a panel for each cloud. A word links to the artists whose text of that field has it. */
export const renderTextClouds = ({ name, text_clouds: clouds }) =>
  Object.entries(clouds).map(([field, words]) => {
    const label = field.replaceAll("_", " ");
    const terms = words.slice(0, MAX_CLOUD_WORDS).map(({ term, weight }) => ({
      text: term,
      weight,
    }));
    const renderLink = ({ text }, content) =>
      h("a", { href: buildUrl("search", { where: `${field}:"${text}"` }) }, content);
    return h(
      "section.panel.stack",
      h("h2", `In ${label}`),
      renderTagCloud(`Words in ${label} of ${name}`, terms, renderLink),
    );
  });
