// Requests and renders the preview, which shows how the service parses the selected files.

import { DATA } from "../data.js";
import {
  capitalize,
  createButton,
  createElement,
  createHint,
  createLinkButton,
  getElement,
  renderText,
  setChildren,
} from "../dom.js";
import { SHAPE_LABELS } from "../views/cards.js";
import { renderNames } from "../views/lists.js";
import { getOptionStatuses } from "./applicability.js";
import { renderExcerpts } from "./excerpts.js";
import { parseDataKind } from "./data-kind.js";
import { serializeValidOptions, toFieldValues } from "./options.js";
import { renderError } from "./errors.js";
import { buildRequest } from "./request.js";
import { getRequiredMetrics } from "./requirements.js";
import { ROLE_OPTIONS, assignRole } from "./roles.js";
import { RequestError, getApiKey, sendRequest } from "./service.js";
import { EMPTY_FORM, getFormState, promptForOptions, setPreview, updateForm } from "./state.js";

// Larger uploads are previewed only after confirmation.
const MAX_AUTO_PREVIEW_BYTES = 30e6;

const panel = getElement("preview");
let abortController = new AbortController();
let lastRequest = {};
let approvedUploads = null;
let lastColumn = null;

/** Does nothing unless the files or the settings that affect parsing have changed. */
export async function refreshPreview() {
  const state = getFormState();
  const uploads = state.question.filesLabel ? state.uploads : EMPTY_FORM.uploads;
  const options = getPreviewOptions(state);
  const settings = JSON.stringify([state.inputType, state.dataKind, options, getApiKey()]);
  const hasNewUploads = uploads !== lastRequest.uploads;
  if (!hasNewUploads && settings === lastRequest.settings) return;
  lastRequest = { uploads, settings };
  abortController.abort();
  const { signal } = (abortController = new AbortController());
  panel.hidden = !uploads.length;
  if (hasNewUploads) {
    [panel.open, lastColumn] = [true, null];
    renderPanel("Reading…");
  }
  if (!uploads.length) return;
  const totalBytes = uploads.reduce((sum, { file }) => sum + file.size, 0);
  if (totalBytes > MAX_AUTO_PREVIEW_BYTES && uploads !== approvedUploads) {
    setPreview(null);
    const approveUploads = () => {
      [approvedUploads, lastRequest] = [uploads, {}];
      refreshPreview();
    };
    renderPanel(
      "They are large, so this waits for you.",
      createButton("Send them for a preview", approveUploads),
    );
    return;
  }
  panel.ariaBusy = true;
  // Column roles do not depend on the direction, so an unset direction defaults to scores.
  const dataKind = state.dataKind || (state.inputType === "means" ? "mean_scores" : "scores");
  try {
    const request = await buildRequest({ route: "preview", dataKind, uploads, options });
    const preview = JSON.parse(
      await sendRequest(request, { key: getApiKey(), signal, onBusy: () => {} }),
    );
    setPreview(preview);
    showPreview(preview, options);
  } catch (error) {
    if (signal.aborted) return;
    setPreview(null);
    showPreviewError(error, options);
  }
}

export function setPreviewCollapsed(isCollapsed) {
  panel.open = !isCollapsed;
}

function getPreviewOptions(state) {
  const optionStatuses = getOptionStatuses(state);
  // Predictions are parsed identically for every metric.
  const affectsPreview = ([name]) =>
    DATA.previewOptions.includes(name) && !(name === "metric" && state.inputType === "predictions");
  const hasRequirements = optionStatuses.has("requirements") && state.inputType === "results";
  const requiredMetrics = hasRequirements ? getRequiredMetrics(state.fieldValues.requirements) : [];
  return [
    ...serializeValidOptions(optionStatuses).filter(affectsPreview),
    state.question.isPartial && ["race", "true"],
    requiredMetrics.length && ["required_metrics", JSON.stringify(requiredMetrics)],
  ].filter(Boolean);
}

function renderPanel(summary, ...children) {
  panel.ariaBusy = false;
  setChildren(panel.querySelector("summary span"), summary);
  setChildren(panel.querySelector("summary + div"), children);
}

function showPreview({ summary, refusal, reading, candidates }, sentOptions) {
  const state = getFormState();
  const awaitsDirection = refusal?.code === "wrong_direction" && !state.dataKind;
  const setRole = (column, role) => {
    lastColumn = column;
    updateForm({ fieldValues: assignRole(column, role, getFormState()) });
  };
  const resetRoles = () => updateForm({ fieldValues: omitFieldValues(ROLE_OPTIONS) });
  const focusedColumn = document.activeElement.dataset.column;
  renderPanel(
    awaitsDirection ? "Say which way is better." : summary,
    refusal && !awaitsDirection && renderPreviewError(new RequestError(refusal), sentOptions),
    reading &&
      createElement(
        "p",
        `${capitalize(SHAPE_LABELS[reading.shape])}. The candidates are `,
        renderNames(candidates, 4),
        ".",
      ),
    renderExcerpts(state, lastColumn, setRole),
    reading?.remarks.map((remark) => createHint(renderText(remark))),
    ROLE_OPTIONS.some((name) => state.fieldValues[name]) &&
      createLinkButton("Forget the roles that I set", resetRoles),
  );
  const roleSelects = [...panel.querySelectorAll("select.role")];
  roleSelects.find((select) => select.dataset.column === focusedColumn)?.focus();
}

function showPreviewError(error, sentOptions) {
  if (error.status !== 401) {
    renderPanel("The files were not read.", renderPreviewError(error, sentOptions));
    return;
  }
  getElement("key-field").hidden = false;
  renderPanel("Give the service's API key to see this.");
}

function renderPreviewError(error, sentOptions) {
  const applySuggestion = ({ key: dataKind, options, needs }) => {
    const { inputType, direction } = parseDataKind(dataKind);
    // While the direction is unset, `scores` is only the preview request's placeholder.
    const isPlaceholder = direction === "scores" && !getFormState().dataKind;
    updateForm({
      inputType,
      direction: isPlaceholder ? "" : direction,
      fieldValues: {
        ...omitFieldValues(sentOptions.map(([name]) => name)),
        ...toFieldValues(options),
      },
    });
    promptForOptions(needs);
  };
  return createElement("div.preview-error", renderError(error, applySuggestion));
}

function omitFieldValues(names) {
  return Object.fromEntries(
    Object.entries(getFormState().fieldValues).filter(([name]) => !names.includes(name)),
  );
}

/** On a narrow screen the panel moves into the form, which must not receive its events. */
export function mountPreview() {
  const narrowScreen = matchMedia("(max-width: 58rem)");
  const movePanel = () =>
    getElement(narrowScreen.matches ? "preview-in-form" : "preview-beside").append(panel);
  narrowScreen.addEventListener("change", movePanel);
  movePanel();
  for (const type of ["input", "change"]) {
    panel.addEventListener(type, (event) => event.stopPropagation());
  }
  panel.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
}
