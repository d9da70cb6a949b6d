// One job's row: its state, its progress and a button that cancels it.

import { showErrorToast } from "../components/status-messages.js";
import { apiPost } from "../core/api.js";
import { createButton, h, setText } from "../core/dom.js";
import { capitalise, formatCount, formatInteger, formatTimestamp } from "../core/format.js";

export const isActive = ({ state }) => state === "queued" || state === "running";

function formatJobName({ id, kind, request }) {
  if (request.dry_run) return `Size check #${id}`;
  return `${request.full ? "Full reindex" : capitalise(kind)} #${id}`;
}

/** Create a row for a keyed list. `refresh()` is called after the job is cancelled. */
export function createJobRow({ id, created }, refresh) {
  const nameLabel = h("strong");
  const [stateBadge, statusText] = [h("span.badge"), h("span.hint")];
  const progressBar = h("progress");
  const cancelButton = createButton(
    "Cancel",
    () => apiPost(`jobs/${id}/cancel`).catch(showErrorToast).then(refresh),
    {
      variant: ".small",
    },
  );
  return {
    element: h(
      "li.job",
      stateBadge,
      h("div", nameLabel, h("small", formatTimestamp(created))),
      h("div", statusText, progressBar),
      cancelButton,
    ),
    update(job) {
      // A queued job's request changes when another request is merged into it.
      const name = formatJobName(job);
      setText(nameLabel, name);
      progressBar.ariaLabel = `Progress of ${name}`;
      cancelButton.ariaLabel = `Cancel ${name}`;
      const {
        stage = "",
        done,
        total,
        seconds_left: secondsLeft,
      } = (job.state === "running" && job.progress) || {};
      stateBadge.dataset.state = job.state;
      setText(stateBadge, job.cancelling && isActive(job) ? "cancelling" : job.state);
      const countText = total ? `: ${formatInteger(done)} of ${formatInteger(total)}` : "";
      const timeText =
        secondsLeft > 60 ? `, about ${formatCount(secondsLeft / 60, "minute")} left` : "";
      setText(
        statusText,
        (job.error ?? job.summary ?? capitalise(stage) + countText + timeText).replaceAll("`", ""),
      );
      progressBar.hidden = job.state !== "running";
      if (total) progressBar.value = done / total;
      else progressBar.removeAttribute("value");
      cancelButton.hidden = !isActive(job) || job.cancelling;
    },
  };
}
