// The page's entry point, which registers the event handlers.

import { DATA } from "./data.js";
import { createElement, getElement, setChildren } from "./dom.js";
import { clearResult, markResultStale, showError, submitForm } from "./form/submission.js";
import { addFiles, resetForm } from "./form/file-selection.js";
import { loadExample } from "./form/example.js";
import { mountPreview, refreshPreview } from "./form/preview.js";
import { getServiceUrl } from "./form/service.js";
import { getFormState, renderForm, updateForm } from "./form/state.js";
import { getDroppedUploads, getSelectedUploads } from "./form/uploads.js";
import * as QUESTIONS from "./questions/index.js";
import { expandListsOnPrint } from "./views/lists.js";

const form = getElement("form");

async function runExample() {
  resetForm(await loadExample(getFormState()));
  form.requestSubmit();
}

async function addResultFiles(uploads) {
  if (!uploads.length) return;
  await addFiles(uploads);
  // An error about the previous files does not apply to the new ones.
  if (!getElement("error").hidden) clearResult();
}

function setDictionary([dictionary]) {
  if (dictionary) updateForm({ dictionary });
}

async function handleDrop({ target, dataTransfer }) {
  const uploads = await getDroppedUploads(dataTransfer);
  const isDictionary =
    getElement("dictionary").parentNode.contains(target) || getElement("data-fields").hidden;
  await (isDictionary && uploads.length === 1 ? setDictionary : addResultFiles)(uploads);
}

function addHandler(target, type, handler) {
  target.addEventListener(type, async (event) => {
    event.preventDefault();
    try {
      await handler(event);
    } catch (error) {
      showError(error);
    }
  });
}

for (const value of Object.keys(DATA.routes).filter((route) => route in QUESTIONS)) {
  getElement("question").append(createElement("option", { value }, QUESTIONS[value].title));
}
getElement("reference").href = getServiceUrl("docs");
renderForm();
mountPreview();
expandListsOnPrint();

addHandler(form, "submit", submitForm);
addHandler(form, "input", markResultStale);
addHandler(form, "input", renderForm);
// Unlike "input", "change" fires only once an edit is committed.
addHandler(form, "change", () => refreshPreview());
addHandler(getElement("question"), "change", () => {
  setChildren(getElement("notices"));
  clearResult();
});
addHandler(getElement("example"), "click", runExample);
addHandler(getElement("start-over"), "click", () => {
  resetForm();
  clearResult();
  getElement("question").focus();
});
for (const [id, handleUploads] of Object.entries({
  files: addResultFiles,
  directory: addResultFiles,
  dictionary: setDictionary,
})) {
  addHandler(getElement(`choose-${id}`), "click", () => getElement(id).click());
  addHandler(getElement(id), "change", () => handleUploads(getSelectedUploads(getElement(id))));
}

// A drop outside the drop zone would navigate to the file, so the whole document handles drops.
addHandler(document, "dragover", () => getElement("drop-zone").classList.add("active"));
for (const eventType of ["dragleave", "drop"]) {
  addHandler(document, eventType, () => getElement("drop-zone").classList.remove("active"));
}
addHandler(document, "drop", handleDrop);
