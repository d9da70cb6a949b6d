// Request coalescing, with protection against out-of-order responses.

const COALESCE_TIMEOUT_MS = 200;
const STALE_DELAY_MS = 600;

/**
 * Return `refresh(input)`, which calls `load(input)` and then `onSuccess(response, input)` or
 * `onError(error, input)`.
 *
 * While a request is in flight, only the latest input is queued, for at most COALESCE_TIMEOUT_MS. A
 * result older than the rendered one is discarded. `busyElement` is `aria-busy` until the latest
 * result is rendered, and gets the class `stale` after STALE_DELAY_MS.
 */
export function createLoader({ load, onSuccess, onError, busyElement }) {
  let latestSequence = 0;
  let renderedSequence = 0;
  let pendingRequest = null;
  let coalesceTimer = null;
  let staleTimer = null;

  async function sendRequest([sequence, input]) {
    pendingRequest = null;
    const flushPending = () => {
      if (coalesceTimer !== timer) return;
      coalesceTimer = null;
      if (pendingRequest) sendRequest(pendingRequest);
    };
    const timer = setTimeout(flushPending, COALESCE_TIMEOUT_MS);
    coalesceTimer = timer;
    const [{ status, value, reason }] = await Promise.allSettled([load(input)]);
    flushPending();
    if (sequence < renderedSequence) return;
    renderedSequence = sequence;
    if (busyElement && sequence === latestSequence) busyElement.ariaBusy = false;
    clearTimeout(staleTimer);
    staleTimer = null;
    busyElement?.classList.remove("stale");
    if (status === "fulfilled") onSuccess(value, input);
    else if (sequence === latestSequence) onError(reason, input);
  }

  return (input) => {
    pendingRequest = [++latestSequence, input];
    if (busyElement) {
      busyElement.ariaBusy = true;
      staleTimer ??= setTimeout(() => busyElement.classList.add("stale"), STALE_DELAY_MS);
    }
    if (!coalesceTimer) sendRequest(pendingRequest);
  };
}
