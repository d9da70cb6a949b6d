// The progress of a server that is still building its first index or compiling its code.

import { h, setChildren } from "../core/dom.js";

const POLL_MILLISECONDS = 300;

/** Show the progress in `container`, and resolve once the server has started or failed to. */
export async function showStartProgress(container) {
  const stageText = h("p", { role: "status" });
  const progressBar = h("progress", { "aria-label": "Progress of the start" });
  const view = h(".empty-state", h("h1", "Tagaura is starting"), stageText, progressBar);
  for (;;) {
    const problem = await fetch("readyz")
      .then((response) => response.json())
      .catch(() => null);
    if (!problem?.stage) return;
    if (!view.isConnected) setChildren(container, view);
    if (stageText.textContent !== `${problem.stage}…`) stageText.textContent = `${problem.stage}…`;
    if (problem.fraction_done) progressBar.value = problem.fraction_done;
    else progressBar.removeAttribute("value");
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}
