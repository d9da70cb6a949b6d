// The set-up step that downloads the open catalogue, after showing what that takes.

import { isActive } from "../admin/job-row.js";
import { createActionStatus, createField, createForm } from "../components/form.js";
import { apiGet, apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";
import { formatCount, renderMessage } from "../core/format.js";
import { createJobMonitor } from "./job-monitor.js";

const STAGE_TITLES = {
  listenbrainz: "Who listens to what, from ListenBrainz",
  musicbrainz: "Artists and tags, from MusicBrainz",
  albums: "Albums’ tags, from MusicBrainz",
  wikidata: "Connections, from Wikidata",
  wikipedia: "Biographies, from Wikipedia",
};

const formatBytes = (bytes) =>
  bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;

/** Render the hosts, sizes and licences in a dry run's `plan`. */
function renderPlan({ stages, notes }) {
  const renderStage = ({ stage, host, bytes, licence, is_due: isDue, problem }) =>
    h(
      "li",
      h("div", h("strong", STAGE_TITLES[stage]), h("small", problem ?? `${host} · ${licence}`)),
      h("span.numeric", isDue ? bytes > 0 && formatBytes(bytes) : !problem && "up to date"),
    );
  return [
    h("ul.entry-list", { "aria-label": "Downloads" }, stages.map(renderStage)),
    h(".hint", notes.map(renderMessage)),
  ];
}

/** Create the step's content. `setSummary(text)` marks the step as done, or with null as not. */
export async function createCatalogueStep({ setSummary }) {
  const { contact: contactState } = (await apiGet("settings")).settings;
  const contact = createField("Your e-mail address or web page (optional)", {
    value: contactState.value,
    disabled: contactState.locked,
    autocomplete: "email",
    hint: "It is sent to the services, so that they can reach you. Wikipedia answers much faster with it.",
  });
  const planSlot = h(".stack");

  async function updateSummary() {
    const index = await apiGet("index").catch(() => null);
    setSummary(
      index && !index.starter ? `${formatCount(index.artists, "artist")} in the catalogue.` : null,
    );
  }

  await updateSummary();
  const status = createActionStatus();
  const form = createForm(contact.element, {
    submitText: "Download",
    onSubmit: () => submitDownload(false),
    status,
    actions: createButton("Check the size first", () => status.run(() => submitDownload(true))),
  });
  const monitor = createJobMonitor("download", (job) => {
    form.hidden = isActive(job) && !job.request.dry_run;
    const plan = job.request.dry_run && job.result?.plan;
    setChildren(planSlot, plan && renderPlan(plan));
    if (!isActive(job)) updateSummary();
    else if (!job.request.dry_run)
      setSummary("Downloading. You can go on to the next step.", { isDone: false });
  });

  async function submitDownload(isDryRun) {
    if (!contactState.locked)
      await apiPost("settings", { values: { contact: contact.input.value.trim() } });
    await monitor.submitJob({ dry_run: isDryRun });
  }

  return [
    h(
      "p.hint",
      "The server downloads several gigabytes from MetaBrainz and Wikimedia. It goes on if you close this page, so you can do the other steps meanwhile.",
    ),
    form,
    monitor.element,
    planSlot,
  ];
}
