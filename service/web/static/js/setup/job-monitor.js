// The progress of the latest job of one kind, which survives a reload of the page.

import { createJobRow, isActive } from "../admin/job-row.js";
import { apiGet, apiPost } from "../core/api.js";
import { createKeyedList, h, setText } from "../core/dom.js";

const POLL_INTERVAL_MS = 700;

/**
 * Create the monitor. `submitJob(options)` queues a job of `kind`, and `onChange(job)` is called
 * when the latest job is first seen and whenever its state changes.
 */
export function createJobMonitor(kind, onChange) {
  const [list, message] = [h("ul.jobs"), h("p.hint", { role: "status" })];
  const reconcile = createKeyedList(
    list,
    ({ id }) => id,
    (job) => createJobRow(job, poll),
  );
  let [pollTimer, previousState] = [0, null];

  async function poll() {
    let shouldContinue = true;
    try {
      const { jobs } = await apiGet("jobs", { kind, limit: 1 });
      const [job] = jobs;
      reconcile(jobs);
      setText(message, "");
      if (job && previousState !== `${job.id} ${job.state}`) onChange?.(job);
      previousState = job && `${job.id} ${job.state}`;
      shouldContinue = jobs.some(isActive);
    } catch (error) {
      setText(message, error.message);
      shouldContinue = !error.status || error.status >= 500;
    }
    list.hidden = !list.childElementCount;
    clearTimeout(pollTimer);
    if (shouldContinue) pollTimer = setTimeout(poll, POLL_INTERVAL_MS);
  }

  poll();
  return {
    element: h(".stack", list, message),
    submitJob: (options) => apiPost("jobs", { kind, ...options }).then(poll),
  };
}
