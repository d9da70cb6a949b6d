// The drop zone for listening history files, and their upload.

import { apiUpload } from "../core/api.js";
import { h } from "../core/dom.js";
import { formatCount } from "../core/format.js";
import { getSession } from "../core/session.js";
import { createSelect } from "./controls.js";
import { createActionStatus } from "./form.js";

/** Post `files` to `route` as one body. `sizes` tells the server where each file ends. */
export function uploadFiles(route, files, params) {
  const body = new Blob(files);
  const maxMegabytes = getSession().max_body_mb;
  if (body.size > maxMegabytes * 2 ** 20) {
    throw new Error(
      `That is ${Math.ceil(body.size / 2 ** 20)} MB, and this server takes ${maxMegabytes} MB at a ` +
        "time. Put the files in a zip, or use `tagaura import`, which has no limit.",
    );
  }
  const sizes = files.length > 1 ? files.map(({ size }) => size) : null;
  return apiUpload(route, body, { ...params, sizes });
}

export const describeFiles = (files) =>
  files.length > 1 ? formatCount(files.length, "file") : files[0].name;

/**
 * Create the drop zone, and the parse options that appear after a 400 response. The text that
 * `onFiles(files, parseOptions)` resolves to is shown below it.
 */
export function createHistoryDropZone(onFiles) {
  const status = createActionStatus();
  const defaultOption = ["", "As the file says"];
  const selectsByOption = {
    date_order: createSelect("Dates", [
      defaultOption,
      ["dmy", "Day first"],
      ["mdy", "Month first"],
    ]),
    decimal: createSelect("Decimal mark", [defaultOption, [".", "Point"], [",", "Comma"]]),
    encoding: createSelect("Encoding", [
      ["", "Unicode (UTF-8)"],
      ["utf-16", "Unicode (UTF-16)"],
      ["cp1252", "Western"],
      ["cp1250", "Central European"],
      ["cp1251", "Cyrillic"],
      ["cp932", "Japanese"],
    ]),
  };
  const selects = Object.entries(selectsByOption);
  const optionsPanel = h(
    "details",
    { hidden: true, onchange: () => handleFiles(lastFiles) },
    h("summary", "Read it another way"),
    h(
      ".stack",
      selects.map(([, select]) => select.element),
    ),
  );
  let lastFiles;

  async function readFiles(files) {
    lastFiles = files;
    optionsPanel.hidden = !optionsPanel.open;
    try {
      return await onFiles(
        files,
        Object.fromEntries(selects.map(([name, select]) => [name, select.getValue()])),
      );
    } catch (error) {
      optionsPanel.hidden = error.status !== 400;
      throw new Error(`${describeFiles(files)}: ${error.message}`);
    } finally {
      input.value = "";
    }
  }

  const handleFiles = (files) =>
    files.length && status.run(() => readFiles(files), `Reading ${describeFiles(files)}…`);

  const input = h("input.visually-hidden", {
    type: "file",
    multiple: true,
    onchange: () => handleFiles([...input.files]),
  });
  const dropZone = h(
    "label.drop-zone",
    input,
    h("strong", "Drop files here"),
    h("span", "or choose them"),
  );
  // Handle drops on the whole document, or the browser would navigate to a file dropped elsewhere.
  document.ondragover =
    document.ondragleave =
    document.ondrop =
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        dropZone.classList.toggle("drag-over", event.type === "dragover");
        if (event.type === "drop" && dropZone.checkVisibility())
          handleFiles([...event.dataTransfer.files]);
      };
  return [dropZone, status.elements, optionsPanel];
}
