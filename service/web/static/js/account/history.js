// The upload of history files that the server keeps for a listener.

import { createHistoryDropZone, uploadFiles } from "../components/history-drop-zone.js";
import { h } from "../core/dom.js";
import { formatCount, formatInteger, formatList } from "../core/format.js";

/** Summarise an import's row counts in a sentence. */
function describeImport({ rows, problems }) {
  const counts = [
    `${formatInteger(rows.kept)} kept`,
    rows.duplicate && `${formatInteger(rows.duplicate)} already stored`,
    rows.skipped && `${formatInteger(rows.skipped)} skipped`,
    rows.rejected && `${formatInteger(rows.rejected)} unreadable`,
  ];
  const cause = problems.length ? ` The first problem: ${problems[0].cause}.` : "";
  return `Read ${formatCount(rows.read, "row")}: ${formatList(counts.filter(Boolean))}.${cause}`;
}

/** Create a drop zone for the listener that `getListener()` names, and call `onStored(name)`. */
export const createHistoryUpload = (getListener, onStored) => [
  h(
    "p.hint",
    "Exports from Spotify, Apple Music, YouTube Music, Last.fm or ListenBrainz, or a list of names. A play that is in two files counts once.",
  ),
  createHistoryDropZone(async (files, parseOptions) => {
    const listener = getListener();
    const response = await uploadFiles("listener/history", files, { listener, ...parseOptions });
    await onStored(listener);
    return describeImport(response);
  }),
];
