// Uploads are `{ path, file }`. `path` includes directories, which may name the candidate.

import { DATA } from "../data.js";

const RESULT_EXTENSION = new RegExp(DATA.resultExtension, "i");
// A dictionary has only these two keys, so its prefix distinguishes it from a table or a log.
const DICTIONARY_START = /^\s*\{\s*("candidates"\s*:\s*\[\s*\{|"outcome_probabilities"\s*:)/;

export function getSelectedUploads(input) {
  const uploads = [...input.files].map((file) => ({
    path: file.webkitRelativePath || file.name,
    file,
  }));
  // Otherwise selecting the same file again, after an edit, would fire no event.
  input.value = "";
  return uploads;
}

export async function getDroppedUploads({ items }) {
  // `items` is invalidated by the first await. Only a directory needs its entry.
  const uploads = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? collectUploads(entry) : { path: file.name, file };
    });
  return (await Promise.all(uploads)).flat();
}

/** As on the command line, only files inside a directory are filtered by extension. */
export async function classifyUploads(uploads) {
  const accepted = uploads.filter(({ path }) => !path.includes("/") || RESULT_EXTENSION.test(path));
  const dictionaryFlags = await Promise.all(accepted.map(isDictionary));
  return {
    results: accepted.filter((_, index) => !dictionaryFlags[index]),
    dictionaries: accepted.filter((_, index) => dictionaryFlags[index]),
    skipped: uploads.length - accepted.length,
  };
}

/** An upload in `added` replaces one in `existing` with the same path. */
export function mergeUploads(existing, added) {
  const byPath = new Map([...existing, ...added].map((upload) => [upload.path, upload]));
  return [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function isDictionary({ path, file }) {
  return /\.json$/i.test(path) && DICTIONARY_START.test(await file.slice(0, 1000).text());
}

async function collectUploads(entry) {
  if (entry.isFile) {
    return { path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) };
  }
  const reader = entry.createReader();
  const entries = [];
  // `readEntries` returns a directory in batches, ending with an empty batch.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.map(collectUploads))).flat();
}
