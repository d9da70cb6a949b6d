// Export of a result list as CSV or JSON, and copying of its URL.

import { createButton, h } from "../core/dom.js";
import { openDialog } from "./dialog.js";
import { showToast } from "./status-messages.js";

const CSV_COLUMNS = ["name", "id", "mbid", "score", "popularity", "sentence"];

/**
 * Quote a CSV value. Text that a spreadsheet would evaluate as a formula, such as "+44", is
 * prefixed with an apostrophe.
 */
function formatCsvCell(value) {
  if (typeof value === "number") return value;
  const text = (value ?? "").replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])/, "'");
  return `"${text.replaceAll('"', '""')}"`;
}

function formatCsv(results) {
  const rows = results.map((result, index) => [
    index + 1,
    ...CSV_COLUMNS.map((name) => formatCsvCell(result[name])),
  ]);
  // Excel needs the byte order mark to decode the file as UTF-8.
  return `\ufeff${[["rank", ...CSV_COLUMNS], ...rows].map((row) => row.join(",")).join("\r\n")}\r\n`;
}

export function downloadFile(fileName, mimeType, text) {
  const href = URL.createObjectURL(new Blob([text], { type: mimeType }));
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function createExportButtons(getResults) {
  function exportResults(format, mimeType, serialise) {
    const results = getResults();
    if (!results.length) return showToast("There is no list to export.");
    downloadFile(`tagaura.${format.toLowerCase()}`, mimeType, serialise(results));
  }
  const createExportButton = (format, mimeType, serialise) =>
    createButton(format, () => exportResults(format, mimeType, serialise), {
      variant: ".small",
      iconName: "download",
      label: `Export the list as ${format}`,
    });
  return [
    createExportButton("CSV", "text/csv", formatCsv),
    createExportButton("JSON", "application/json", (results) =>
      JSON.stringify({ results }, null, 2),
    ),
  ];
}

/**
 * Copy `url`, made absolute, to the clipboard, or display it in a dialog if that fails. If the list
 * is a `listener`'s, say that the link omits their blocklist.
 */
export async function copyLink(url, listener) {
  const caveat = listener
    ? `The link leaves out ${listener}’s data, so their blocked artists can appear in it.`
    : "";
  const { href } = new URL(url, location);
  try {
    await navigator.clipboard.writeText(href);
    showToast(`Link copied. ${caveat}`.trim());
  } catch {
    // The Clipboard API requires a secure context, which plain HTTP on a LAN is not.
    const input = h("input", { type: "text", readonly: true, value: href });
    openDialog(
      "Share this list",
      h("label.field", "Copy this link", input),
      caveat && h("p.hint", caveat),
    );
    input.select();
  }
}
