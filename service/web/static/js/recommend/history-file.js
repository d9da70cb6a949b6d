// Upload of listening history files, which the server resolves to artists without storing them.

import { describeFiles, uploadFiles } from "../components/history-drop-zone.js";
import { capitalise, formatCount, formatInteger, formatList } from "../core/format.js";
import { storeHistory } from "./state.js";

/** Describe what was read from the files, and what was not. */
function describePreview(preview) {
  const skipped = Object.entries(preview.skipped).map(
    ([reason, rowCount]) => `${formatInteger(rowCount)} ${reason}`,
  );
  const [firstProblem] = preview.problems;
  const sentences = [
    `${capitalise(formatList(preview.formats))}: ${formatCount(preview.plays, "play")} of ` +
      `${formatCount(preview.artists_total, "artist")}.`,
    preview.artists_total > preview.artists.length &&
      `The ${formatInteger(preview.artists.length)} most played make the profile.`,
    skipped.length && `Skipped: ${formatList(skipped)}.`,
    firstProblem &&
      `${formatCount(preview.set_aside, "row")} could not be read; the first: ${firstProblem.cause}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Upload `files`, and store their profile in sessionStorage. Throw if no artist matches. */
export async function loadHistory(files, parseOptions) {
  const preview = await uploadFiles("history", files, parseOptions);
  const matchedArtists = preview.artists.filter(({ id }) => id);
  if (!matchedArtists.length) {
    const cause = preview.problems[0]?.cause ?? "It holds no plays";
    throw new Error(
      preview.artists.length ? "None of its artists is in this catalogue." : `${cause}.`,
    );
  }
  storeHistory({
    artists: matchedArtists.map(({ id, weight }) => ({ artist: id, weight })),
    alsoKnown: preview.also_known,
    unmatched: preview.artists.filter(({ id }) => !id).map(({ name }) => name),
    unmatchedTotal: preview.unmatched_total,
    name: describeFiles(files),
    note: describePreview(preview),
  });
}
