// Holds and renders the form's state.
//
// The form values are `{ uploads, dictionary, inputType, direction, fieldValues }`, where
// `fieldValues` maps each option that is set to its control's input values.

import { DATA } from "../data.js";
import {
  createElement,
  createLinkButton,
  createRemoveButton,
  getElement,
  renderName,
  setChildren,
} from "../dom.js";
import { formatCount, formatInteger } from "../numbers.js";
import * as QUESTIONS from "../questions/index.js";
import { getOptionStatuses } from "./applicability.js";
import { dispatchChange } from "./inputs.js";
import { formatDataKind } from "./data-kind.js";
import { getFieldValues, renderOptionFields, setFieldValues } from "./options.js";
import { getOptionTitle } from "./labels.js";

export const EMPTY_FORM = {
  uploads: [],
  dictionary: null,
  inputType: "results",
  direction: "",
  fieldValues: {},
};
const MAX_VISIBLE_FILES = 200;

let { uploads, dictionary } = EMPTY_FORM;
let preview = null;
let revealedOptions = [];

export function getFormValues() {
  const direction = getElement("form").elements.direction.value;
  return {
    uploads,
    dictionary,
    inputType: getElement("kind").value,
    direction,
    fieldValues: getFieldValues(),
  };
}

/** Applies `changes` to the form values, and dispatches the same events as user input. */
export function updateForm(changes) {
  const updated = { ...getFormValues(), ...changes };
  if (
    updated.uploads.length !== uploads.length ||
    updated.uploads.some((upload, index) => upload !== uploads[index])
  ) {
    [uploads, preview] = [updated.uploads, null];
  }
  dictionary = updated.dictionary;
  getElement("kind").value = updated.inputType;
  for (const radio of getElement("form").elements.direction)
    radio.checked = radio.value === updated.direction;
  setFieldValues(updated.fieldValues);
  renderFiles();
  dispatchChange(getElement("form"));
}

/** The form values and derived state. `uploads` keeps its identity until the files change. */
export function getFormState() {
  const [values, name] = [getFormValues(), getElement("question").value];
  const question = QUESTIONS[name];
  const sendsFiles = Boolean(question.filesLabel && (uploads.length || !question.filesAreOptional));
  const route = sendsFiles ? `${name}/file` : name;
  const metric =
    values.inputType === "predictions" ? DATA.metrics[values.fieldValues.metric?.[0]] : undefined;
  return {
    ...values,
    metric,
    name,
    question,
    route,
    sendsFiles,
    dataKind: formatDataKind(values),
    preview,
  };
}

/** `newPreview` is the preview reply, or null. */
export function setPreview(newPreview) {
  preview = newPreview;
  renderForm();
}

/** These options stay visible until the next call. */
export function revealOptions(names) {
  revealedOptions = names;
  renderForm();
}

export function promptForOptions(names) {
  revealOptions(names);
  getElement(`option-${names[0]}`)?.focus();
}

export function renderForm() {
  const state = getFormState();
  const { description, submitLabel, filesLabel, filesAreOptional, isPartial } = state.question;
  getElement("submit").textContent = submitLabel;
  getElement("data-fields").hidden = !filesLabel;
  getElement("kind-field").hidden = !filesLabel || (isPartial && state.inputType === "results");
  getElement("direction").hidden = getElement("direction").disabled =
    !(state.sendsFiles || isPartial) || state.inputType === "predictions";
  const label = { predictions: "Predictions", means: "Leaderboard" }[state.inputType] ?? filesLabel;
  setChildren(
    getElement("files-label"),
    label,
    filesAreOptional && [" ", createElement("small", "optional")],
  );
  for (const sampleTable of document.querySelectorAll("#welcome [data-kind]")) {
    sampleTable.hidden = !filesLabel || isPartial || sampleTable.dataset.kind !== state.inputType;
  }
  setChildren(getElement("about"), description);
  const optionStatuses = getOptionStatuses(state);
  const unused = Object.keys(state.fieldValues).filter(
    (name) => !optionStatuses.has(name) && name in DATA.options,
  );
  setChildren(
    getElement("unused"),
    unused.length &&
      `Set, but not part of this question: ${unused.map(getOptionTitle).join(", ")}.`,
  );
  renderOptionFields(optionStatuses, revealedOptions, state);
}

function renderFiles() {
  const setUploads = (remaining) => {
    // The previous files' direction must not become a default for the next files.
    updateForm({ uploads: remaining, ...(!remaining.length && { direction: "" }) });
    getElement("choose-files").focus();
  };
  const removeFile = (upload) => setUploads(uploads.filter((other) => other !== upload));
  const removeAll = createLinkButton("Remove all", () => setUploads([]));
  const removeDictionary = () => {
    updateForm({ dictionary: null });
    getElement("choose-dictionary").focus();
  };
  const hiddenCount = uploads.length - MAX_VISIBLE_FILES;
  setChildren(
    getElement("file-list"),
    uploads.length > 1 && createElement("li", formatCount(uploads.length, "file"), removeAll),
    uploads.slice(0, MAX_VISIBLE_FILES).map((upload) => renderFileItem(upload, removeFile)),
    hiddenCount > 0 && createElement("li", `and ${formatInteger(hiddenCount)} more`),
  );
  setChildren(
    getElement("dictionary-list"),
    dictionary && renderFileItem(dictionary, removeDictionary),
  );
}

function renderFileItem(upload, onRemove) {
  const name = renderName(upload.path);
  return createElement(
    "li",
    upload.url ? createElement("a", { href: upload.url, download: "" }, name) : name,
    createRemoveButton(upload.path, () => onRemove(upload)),
  );
}
