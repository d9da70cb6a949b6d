// HTTP API client. All URLs are relative, so that the app works under a path prefix.

import { clearToken, getToken } from "./session.js";
import { buildUrl } from "./urls.js";

/** An RFC 9457 problem response. `status` is 0 for a network error. */
export class ApiError extends Error {
  constructor({ status = 0, detail, field, value, suggestions = [] }) {
    super(detail);
    Object.assign(this, { status, field, value, suggestions });
  }
}

/**
 * Send a request and return its parsed JSON body. Throw an ApiError on any failure. A 401 response
 * to the stored token clears that token.
 */
export async function fetchJson(path, { bearerToken = getToken(), headers = {}, ...options } = {}) {
  if (bearerToken) headers.Authorization = `Bearer ${bearerToken}`;
  // The server accepts a proxy's sign-in only with this header, which other sites cannot send.
  headers["X-Requested-With"] = "tagaura";
  const response = await fetch(path, { headers, ...options }).catch(() => {
    throw new ApiError({ detail: "Check that Tagaura is running, and that you are connected." });
  });
  // An error page from a reverse proxy is not JSON.
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  if (response.status === 401 && bearerToken === getToken()) clearToken();
  const detail = `The server answered ${response.status}, with nothing that could be read.`;
  throw new ApiError({ detail, ...body, status: response.status });
}

export const apiGet = (route, params) => fetchJson(buildUrl(`api/v1/${route}`, params));

export const apiDelete = (route, params) =>
  fetchJson(buildUrl(`api/v1/${route}`, params), { method: "DELETE" });

export const apiPost = (route, body = {}) =>
  fetchJson(`api/v1/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const apiUpload = (route, file, params) =>
  fetchJson(buildUrl(`api/v1/${route}`, params), {
    method: "POST",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });
