// Adds selected files to the form, with a notice for everything that is removed or replaced.
//
// Files accumulate until the form is submitted. Files added after that reset the form, except in a
// race, whose results arrive in batches.

import { createElement, createLinkButton, getElement, setChildren } from "../dom.js";
import { formatCount } from "../numbers.js";
import { renderNames } from "../views/lists.js";
import { EMPTY_FORM, getFormState, getFormValues, updateForm } from "./state.js";
import { classifyUploads, mergeUploads } from "./uploads.js";
import { getOptionTitle } from "./labels.js";

let lastSubmission = null;

export function recordSubmission() {
  lastSubmission = { ...getFormValues(), name: getFormState().name };
}

export async function addFiles(uploads) {
  const { results, dictionaries, skipped } = await classifyUploads(uploads);
  const before = getFormValues();
  const shouldReset = results.length > 0 && isSubmitted();
  const base = shouldReset ? omitSubmitted(before) : before;
  const dictionary = dictionaries.length === 1 ? dictionaries[0] : null;
  const after = mergeFormValues(base, {
    ...EMPTY_FORM,
    inputType: base.inputType,
    uploads: results,
    dictionary,
  });
  const retained = new Set(after.uploads);
  const removed = [
    ...listRemoved(before, after),
    ...results.filter((upload) => !retained.has(upload)).map(getPath),
  ];
  if (results.length) lastSubmission = null;
  updateForm(after);
  showNotices(
    removed.length && [
      shouldReset ? "New files start afresh. Put aside: " : "Replaced: ",
      renderNames(removed),
      ". ",
      shouldReset &&
        createUndoButton("Keep those too", () =>
          updateForm(mergeFormValues(before, getFormValues())),
        ),
    ],
    dictionaries.length > 1 && [
      "Left out, since only one dictionary can be used: ",
      renderNames(dictionaries.map(getPath)),
      ".",
    ],
    skipped && `Left out: ${formatCount(skipped, "file")} with no table's or log's ending.`,
  );
}

export function resetForm(initialValues = EMPTY_FORM) {
  const [before, previousSubmission] = [getFormValues(), lastSubmission];
  const removed = listRemoved(before, initialValues);
  const undo = () => {
    lastSubmission = previousSubmission;
    updateForm(before);
  };
  lastSubmission = null;
  updateForm(initialValues);
  showNotices(
    removed.length && ["Put aside: ", renderNames(removed), ". ", createUndoButton("Undo", undo)],
  );
}

/** Adding pilot results to a plan that was submitted without files does not reset the form. */
function isSubmitted() {
  if (!lastSubmission) return false;
  const { name, question } = getFormState();
  if (lastSubmission.name !== name || lastSubmission.uploads.some((upload) => upload.url))
    return true;
  return lastSubmission.uploads.length > 0 && !question.isPartial;
}

function mergeFormValues(base, overrides) {
  return {
    uploads: mergeUploads(base.uploads, overrides.uploads),
    dictionary: overrides.dictionary ?? base.dictionary,
    inputType: overrides.inputType,
    direction: overrides.direction || base.direction,
    fieldValues: { ...base.fieldValues, ...overrides.fieldValues },
  };
}

/** Keeps only the values set since the last submission, which are intended for the new files. */
function omitSubmitted({ dictionary, inputType, fieldValues }) {
  const isNew = ([name, inputValues]) =>
    String(inputValues) !== String(lastSubmission.fieldValues[name]);
  return {
    ...EMPTY_FORM,
    inputType,
    dictionary: dictionary === lastSubmission.dictionary ? null : dictionary,
    fieldValues: Object.fromEntries(Object.entries(fieldValues).filter(isNew)),
  };
}

/** The names of the files and options that `before` has and `after` lacks. */
function listRemoved(before, after) {
  const retained = new Set([after.dictionary, ...after.uploads]);
  // Example files have a `url` and can be fetched again.
  const isRemoved = (upload) => upload && !upload.url && !retained.has(upload);
  return [
    ...Object.keys(before.fieldValues)
      .filter((name) => String(before.fieldValues[name]) !== String(after.fieldValues[name]))
      .map(getOptionTitle),
    ...[before.dictionary, ...before.uploads].filter(isRemoved).map(getPath),
  ];
}

function getPath({ path }) {
  return path;
}

function createUndoButton(label, restore) {
  const handleClick = () => {
    restore();
    showNotices();
    getElement("submit").focus({ preventScroll: true });
  };
  return createLinkButton(label, handleClick);
}

function showNotices(...notices) {
  setChildren(
    getElement("notices"),
    notices.filter(Boolean).map((notice) => createElement("p.warning", notice)),
  );
}
