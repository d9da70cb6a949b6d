// A form that lists the artists that match a `where` query, a page at a time.

import { apiGet } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatCount, renderMessage } from "../core/format.js";
import { buildUrl, replaceUrl } from "../core/urls.js";
import { renderArtistCards } from "./avatar.js";
import { createActionStatus, createField, createForm } from "./form.js";

const PAGE_SIZE = 24;
const HINT =
  'Such as "dream pop" AND begin:[1985 TO 1995] AND NOT country:US. The fields include tags, ' +
  "bio, country, type, begin, end and active; OR and brackets work too.";

/** Create the section, and run the query in the URL's `where` parameter if there is one. */
export async function createWhereSearch(params) {
  const { element, input } = createField("Query", { value: params.get("where") });
  const [status, output] = [createActionStatus(), h(".stack")];

  /** Show `previousArtists` and the next page of `where`, and return the status text. */
  async function showPage(where, previousArtists = []) {
    const offset = previousArtists.length;
    const { results, total, notes } = await apiGet("artists", { where, limit: PAGE_SIZE, offset });
    const artists = [...previousArtists, ...results];
    const showMore = () => status.run(() => showPage(where, artists));
    setChildren(
      output,
      !total && notes.map((note) => h("p.hint", renderMessage(note))),
      total > 0 && renderArtistCards(artists),
      artists.length < total && h(".row", createButton("Show more", showMore)),
    );
    if (offset) output.querySelectorAll("a.card")[offset]?.focus();
    return `${formatCount(total, "artist")}${total > 1 ? ", the most listened first" : ""}.`;
  }

  function submitQuery() {
    const where = input.value.trim();
    replaceUrl(buildUrl("search", { q: params.get("q"), where }));
    setChildren(output);
    return showPage(where);
  }

  const options = { submitText: "Filter", onSubmit: submitQuery, isInline: true, status };
  const form = createForm(element, options);
  if (input.value) await status.run(submitQuery);
  return h("section.stack", h("h2", "Filter the catalogue"), h("p.hint", HINT), form, output);
}
