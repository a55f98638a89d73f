// The form values for "Try the example", by question and input type.

import { DATA } from "../data.js";
import { toFieldValues } from "./options.js";
import { fetchText, getApiKey, getServiceUrl } from "./service.js";

const EXAMPLES = {
  results: { table: "losses", dictionary: "dictionary", direction: "losses" },
  predictions: { table: "predictions", direction: "" },
  means: { table: "leaderboard", direction: "scores", options: { n: 1200, binary: true } },
};
const RACE_EXAMPLE = {
  table: "race",
  direction: "losses",
  // examples/make_digits.py prints the id.
  options: { pool: 1200, race_id: "6f15c798089e0602d7bc00d5fdb721fcbcf1" },
};

export async function loadExample({ question, inputType: selectedType }) {
  const inputType = question.filesLabel && !question.isPartial ? selectedType : "results";
  const { table, dictionary, direction, options } = question.isPartial
    ? RACE_EXAMPLE
    : EXAMPLES[inputType];
  const [upload, dictionaryUpload] = await Promise.all(
    [question.filesLabel && table, dictionary].map(fetchExampleFile),
  );
  return {
    uploads: upload ? [upload] : [],
    dictionary: dictionaryUpload,
    inputType,
    direction: upload ? direction : "",
    fieldValues: toFieldValues({ ...options, ...question.examples?.[inputType] }),
  };
}

async function fetchExampleFile(name) {
  if (!name) return null;
  const path = DATA.example[name];
  const url = getServiceUrl(`example/${path}`);
  return { path, url, file: new File([await fetchText(url, getApiKey())], path) };
}
