// Submits the form, and shows the result or the error.

import { getElement, setChildren } from "../dom.js";
import { formatCount } from "../numbers.js";
import { showResult } from "../views/result.js";
import { getOptionStatuses } from "./applicability.js";
import { recordSubmission } from "./file-selection.js";
import { renderCommand } from "./command.js";
import { parseDataKind } from "./data-kind.js";
import { serializeOptions, setFieldValues, toFieldValues } from "./options.js";
import { setPreviewCollapsed } from "./preview.js";
import { findOptionNames, renderError } from "./errors.js";
import { buildRequest } from "./request.js";
import { RequestError, getApiKey, sendRequest } from "./service.js";
import { getFormState, promptForOptions, revealOptions, updateForm } from "./state.js";
import { getOptionTitle } from "./labels.js";

let abortController = new AbortController();

export async function submitForm() {
  const state = getFormState();
  const { name, question, route, sendsFiles, uploads, dictionary, dataKind, fieldValues } = state;
  if (sendsFiles && !uploads.length) {
    throw new RequestError({
      detail: "There are no results yet. Choose files, or try the example.",
    });
  }
  if (question.isPartial && !sendsFiles && !dictionary && !fieldValues.candidates) {
    throw new RequestError({
      detail: "There are no candidates yet. Name them, or try the example.",
    });
  }
  // A race's first request sends the candidate names under the data kind.
  const toRequestEntry = ([option, json]) => [option === "candidates" ? dataKind : option, json];
  const options = serializeOptions(getOptionStatuses(state)).map(toRequestEntry);
  const submission = { route, uploads: sendsFiles ? uploads : [], dictionary, dataKind, options };
  recordSubmission();
  abortController.abort();
  abortController = new AbortController();
  const { signal } = abortController;
  const statusLine = getElement("status");
  statusLine.textContent = "Working…";
  const onBusy = (seconds) => {
    statusLine.textContent = `The service is busy. Trying again in ${formatCount(seconds, "second")}…`;
  };
  try {
    const request = await buildRequest({ ...submission, hasKey: Boolean(getApiKey()) });
    const text = await sendRequest(request, { key: getApiKey(), signal, onBusy });
    showResult(name, text, listInputs(submission), renderCommand(request.command, sendsFiles));
    if (question.getNextOptions) {
      setFieldValues({
        ...fieldValues,
        ...toFieldValues(question.getNextOptions(JSON.parse(text))),
      });
      recordSubmission();
    }
    updateOutcome(null);
    getElement("result").querySelector("h2").focus({ preventScroll: true });
    getElement("result").scrollIntoView();
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

function listInputs({ uploads, dictionary, dataKind, options }) {
  return [
    uploads.length && [dataKind, uploads.map((upload) => upload.path)],
    dictionary && ["dictionary", [dictionary.path]],
    ...options.map(([name, json]) => [name, [json]]),
  ].filter(Boolean);
}

/** Aborts the pending request, and marks the displayed result as outdated. */
export function markResultStale() {
  abortController.abort();
  getElement("status").textContent = "";
  getElement("stale").hidden = !getElement("result").hasChildNodes();
  // Applying a suggestion would overwrite later edits with the submitted options.
  getElement("error").querySelector(".readings")?.remove();
}

export function clearResult() {
  setChildren(getElement("result"));
  updateOutcome(null);
}

export function showError(error) {
  const needsKey = error.status === 401;
  if (needsKey) {
    error.message = getApiKey() ? "That API key was refused." : "This service needs an API key.";
    getElement("key-field").hidden = false;
  }
  setChildren(getElement("result"));
  updateOutcome(error);
  getElement(needsKey ? "key" : "error").focus();
  getElement("submit").scrollIntoView({ block: "nearest" });
}

function updateOutcome(error) {
  getElement("status").textContent = "";
  getElement("stale").hidden = true;
  setPreviewCollapsed(getElement("result").hasChildNodes());
  getElement("error").hidden = !error;
  setChildren(getElement("error"), error && renderError(error, applySuggestion));
  // Authentication precedes option validation, so a 401 keeps the revealed options visible.
  if (error?.status !== 401) revealOptions(error ? findOptionNames(error) : []);
}

function applySuggestion({ key: dataKind, options, needs }) {
  updateForm({ ...parseDataKind(dataKind), fieldValues: toFieldValues(options) });
  if (!needs.length) {
    getElement("form").requestSubmit();
    return;
  }
  const detail = `To read it that way, fill in: ${needs.map(getOptionTitle).join(", ")}.`;
  updateOutcome(new RequestError({ detail }));
  promptForOptions(needs);
}
