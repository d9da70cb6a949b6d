// The account page's review of the names in a history that match no artist, or match doubtfully.

import { createCombobox } from "../components/combobox.js";
import { openDialog } from "../components/dialog.js";
import { findArtists } from "../components/search-inputs.js";
import { showErrorToast, showToast } from "../components/status-messages.js";
import { apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatCount, formatInteger, formatList } from "../core/format.js";
import { isRepeatedClick } from "../core/repeated-click.js";

const PAGE_SIZE = 8;

function describeArtist({ name, disambiguation, tags }) {
  const description = disambiguation || tags.slice(0, 2).join(", ");
  return description ? `${name} (${description})` : name;
}

function openArtistDialog(name, onSelect) {
  const { element } = createCombobox({
    label: "The artist that it means",
    findOptions: (text) => findArtists(text, 5),
    onSelect({ artist }) {
      dialog.close();
      onSelect(artist);
    },
  });
  const dialog = openDialog(`Who is “${name}”?`, h(".artist-search", element));
}

/** Create the panel, and return `{ element, reload }`. It is hidden while there are no plays. */
export function createNameReviewPanel(listener) {
  const element = h("section.panel.stack", { tabindex: -1 });
  let offset = 0;

  async function chooseName({ name, mbid }, choice) {
    await apiPost("listener/names", { listener, name, mbid, ...choice });
    await reload();
    element.focus({ preventScroll: true });
    if (!choice.undo)
      showToast(`${choice.ignore ? "Ignored" : "Matched"} “${name}”.`, () =>
        submitChoice({ name, mbid }, { undo: true }),
      );
  }
  const submitChoice = (entry, choice) => chooseName(entry, choice).catch(showErrorToast);
  const createChoiceButton = (text, label, entry, choice) =>
    createButton(text, (event) => isRepeatedClick(event) || submitChoice(entry, choice), {
      variant: ".small",
      label,
    });

  function renderName(entry) {
    const { name, plays, artists, suggestions } = entry;
    const match = artists.length ? `, counted for ${formatList(artists.map(describeArtist))}` : "";
    const candidates = [...(artists.length === 1 ? artists : []), ...suggestions].slice(0, 3);
    return h(
      "li",
      h("div", h("strong", name), h("small", formatCount(plays, "play") + match)),
      h(
        ".row",
        candidates.map((artist) =>
          createChoiceButton(
            describeArtist(artist),
            `${name} means ${describeArtist(artist)}`,
            entry,
            { artist: artist.id },
          ),
        ),
        createButton(
          "Find…",
          () => openArtistDialog(name, (artist) => submitChoice(entry, { artist })),
          { variant: ".small.borderless", label: `Find the artist for ${name}` },
        ),
        createButton(
          "Ignore",
          (event) => isRepeatedClick(event) || submitChoice(entry, { ignore: true }),
          { variant: ".small.borderless", label: `Ignore ${name}` },
        ),
      ),
    );
  }

  const renderChoice = (choice) =>
    h(
      "li",
      h(
        "div",
        h("strong", choice.name),
        h(
          "small",
          choice.ignored
            ? "Ignored"
            : `Means ${choice.artist ? describeArtist(choice.artist) : "an artist that is gone"}`,
        ),
      ),
      createChoiceButton("Undo", `Undo the choice for ${choice.name}`, choice, { undo: true }),
    );

  const renderGroup = (title, total, entries) =>
    entries.length > 0 && [
      h("h3.label", `${title} · ${formatInteger(total)}`),
      h("ul.entry-list.name-review", entries.map(renderName)),
    ];

  function createPageButton(text, newOffset) {
    const showPage = () => {
      offset = newOffset;
      reload().then(() => element.focus(), showErrorToast);
    };
    return createButton(text, showPage, { variant: ".small" });
  }

  async function reload() {
    const review = await apiGet("listener/names", { listener, limit: PAGE_SIZE, offset });
    const total = Math.max(review.unmatched_total, review.doubtful_total);
    if (offset && offset >= total) {
      offset -= PAGE_SIZE;
      return reload();
    }
    element.hidden = !review.plays && !review.choices.length;
    const percentage = Math.floor((100 * review.matched_plays) / review.plays) || 0;
    setChildren(
      element,
      h("h2", "Names to check"),
      h(
        "p.hint",
        `${percentage}% of the plays match an artist. `,
        total
          ? "Say who the rest are, or leave them: a name counts as soon as the catalogue has it."
          : "There is nothing to check.",
      ),
      renderGroup("Not in the catalogue", review.unmatched_total, review.unmatched),
      renderGroup("Could be somebody else", review.doubtful_total, review.doubtful),
      total > PAGE_SIZE &&
        h(
          ".row",
          offset > 0 && createPageButton("Previous", offset - PAGE_SIZE),
          offset + PAGE_SIZE < total && createPageButton("Next", offset + PAGE_SIZE),
        ),
      review.choices.length > 0 &&
        h(
          "details",
          h("summary", formatCount(review.choices.length, "earlier choice")),
          h("ul.entry-list", review.choices.map(renderChoice)),
        ),
    );
  }

  return { element, reload };
}
