// The HTTP client. Every failure is thrown as a displayable `RequestError`.

import { getElement } from "../dom.js";

const MAX_RETRIES = 3;
const MAX_RETRY_DELAY_SECONDS = 30;

export class RequestError extends Error {
  constructor({ status, detail, errors, readings }) {
    super(detail);
    this.status = status;
    this.errors = Array.isArray(errors) ? errors : [];
    this.readings = Array.isArray(readings) ? readings : [];
  }
}

/** The page's URL is the service's root, with or without a trailing slash. */
export function getServiceUrl(path) {
  return `${location.origin}${location.pathname.replace(/\/$/, "")}/${path}`;
}

export function getApiKey() {
  return getElement("key").value.trim();
}

/** Returns the reply's JSON text. `onBusy` is called with the retry delay in seconds. */
export async function sendRequest({ url, body, headers }, { key, signal, onBusy }) {
  for (let retries = 0; ; retries++) {
    const { response, text } = await fetchResponse(
      url,
      { method: "POST", body, headers, signal },
      key,
    );
    if (response.ok && typeof tryParseJson(text)?.summary === "string") return text;
    const seconds = Number(response.headers.get("Retry-After") ?? NaN);
    const canRetry = retries < MAX_RETRIES && seconds <= MAX_RETRY_DELAY_SECONDS;
    if (response.status !== 503 || !canRetry) throw buildResponseError(response, text);
    onBusy(seconds);
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

export async function fetchText(url, key) {
  const { response, text } = await fetchResponse(url, {}, key);
  if (!response.ok) throw buildResponseError(response, text);
  return text;
}

async function fetchResponse(url, init, key) {
  try {
    const headers = { ...init.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(url, { ...init, headers });
    return { response, text: await response.text() };
  } catch {
    throw new RequestError({
      detail:
        "No reply came. Check that the service is running. If a file has changed since you " +
        "chose it, choose it again.",
    });
  }
}

function tryParseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** A body without a `detail` string, such as a proxy's error page, is not displayed. */
function buildResponseError({ status }, text) {
  const body = tryParseJson(text);
  if (typeof body?.detail === "string") return new RequestError({ ...body, status });
  const detail = {
    401: "The service needs an API key.",
    413: "The upload is too large for the service, or for a proxy in front of it.",
    503: "The service is busy or unavailable. Try again in a moment.",
  }[status];
  return new RequestError({
    status,
    detail:
      detail ??
      `The reply, with status ${status}, is not riskbound's. A proxy or a login page may be in the way.`,
  });
}
