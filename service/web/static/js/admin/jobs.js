// The admin page's jobs panel: submission, progress polling and cancellation.

import { createSelect } from "../components/controls.js";
import { openDialog } from "../components/dialog.js";
import { createForm } from "../components/form.js";
import { showErrorToast } from "../components/status-messages.js";
import { apiGet, apiPost } from "../core/api.js";
import { createButton, createKeyedList, h, setText } from "../core/dom.js";
import { formatInteger } from "../core/format.js";
import { createLoader } from "../core/loader.js";
import { createJobRow, isActive } from "./job-row.js";

const ACTIVE_POLL_INTERVAL_MS = 700;
const IDLE_POLL_INTERVAL_MS = 5000;
/** The API's maximum `limit`. */
const MAX_JOBS = 1000;
/** Until the list is expanded, it shows this many of the newest jobs, and every active one. */
const COLLAPSED_JOB_COUNT = 12;

/** Open a form that builds a crawl request and passes it to `submitJob`. */
function openCrawlDialog(submitJob) {
  const seedTypeSelect = createSelect(
    "Crawl",
    [
      ["fill", "What is missing for the artists already here"],
      ["artists", "These artists, and those near them"],
      ["tags", "The artists of these tags"],
    ],
    (value) => {
      namesField.hidden = value === "fill";
      namesInput.required = !namesField.hidden;
    },
  );
  const namesInput = h("textarea", { rows: 4 });
  const namesField = h("label.field", { hidden: true }, "One name a line", namesInput);
  const limitInput = h("input", { type: "number", min: 1, value: 200, required: true });
  function submitCrawl() {
    const lines = namesInput.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    const job = {
      kind: "crawl",
      limit: limitInput.valueAsNumber,
      [seedTypeSelect.getValue()]: namesField.hidden || lines,
    };
    return submitJob(job).then(() => dialog.close());
  }
  const content = [
    h("p.hint", "The server asks MusicBrainz, Wikipedia and others, slowly, then reindexes."),
    seedTypeSelect.element,
    namesField,
    h("label.field", "At most this many artists", limitInput),
  ];
  const form = createForm(content, { submitText: "Start", onSubmit: submitCrawl });
  const dialog = openDialog("Start a crawl", form);
}

/** Create the panel and start polling. `onJobFinished()` is called when a job finishes. */
export function createJobsPanel(onJobFinished) {
  const list = h("ul.jobs", { "aria-label": "Jobs" });
  const statusMessage = h("p.hint", { role: "status" });
  const reconcile = createKeyedList(
    list,
    ({ id }) => id,
    (job) => createJobRow(job, refresh),
  );
  let [pollTimer, previousFinishedIds, isExpanded] = [0, null, false];
  const expandButton = createButton("", () => {
    isExpanded = true;
    refresh();
  });
  expandButton.hidden = true;

  /** Poll after `delayMs`, deferring while the tab is hidden. */
  function schedulePoll(delayMs) {
    clearTimeout(pollTimer);
    pollTimer = setTimeout(() => (document.hidden ? schedulePoll(delayMs) : refresh()), delayMs);
  }

  const refresh = createLoader({
    load: () => apiGet("jobs", { limit: MAX_JOBS }),
    onSuccess({ jobs }) {
      const { size } = reconcile(
        jobs.filter((job, index) => isExpanded || index < COLLAPSED_JOB_COUNT || isActive(job)),
      );
      expandButton.hidden = size === jobs.length;
      setText(expandButton, `Show all ${formatInteger(jobs.length)} jobs`);
      setText(statusMessage, jobs.length ? "" : "No job has run yet.");
      const finishedIds = String(jobs.filter((job) => !isActive(job)).map(({ id }) => id));
      if (previousFinishedIds !== null && previousFinishedIds !== finishedIds) onJobFinished();
      previousFinishedIds = finishedIds;
      schedulePoll(jobs.some(isActive) ? ACTIVE_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS);
    },
    onError(error) {
      setText(statusMessage, error.message);
      if (error.status !== 401) schedulePoll(IDLE_POLL_INTERVAL_MS);
    },
  });
  const submitJob = (job) => apiPost("jobs", job).then(() => refresh());
  const createSubmitButton = (text, job, variant) =>
    createButton(text, () => submitJob(job).catch(showErrorToast), { variant });
  refresh();
  return h(
    "section.panel.stack",
    h(
      ".list-header",
      h("h2", "Jobs"),
      h(
        ".row",
        createSubmitButton("Reindex", { kind: "reindex" }, ".primary"),
        createSubmitButton("Full reindex", { kind: "reindex", full: true }),
        h("a.button", { href: "setup?step=catalogue" }, "Download…"),
        createButton("Crawl…", () => openCrawlDialog(submitJob)),
        createSubmitButton("Refresh library", { kind: "library" }),
      ),
    ),
    list,
    h(".row", expandButton),
    statusMessage,
  );
}
