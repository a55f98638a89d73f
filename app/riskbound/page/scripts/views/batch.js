// Renders a race's next batch of evaluations.

import { createButton, createCard, createElement, createHint, saveFile } from "../dom.js";
import { formatCount } from "../numbers.js";

// Escaping matches display/spreadsheet.py and `race --next`. A negative number is not a formula.
const FORMULA = /^(?!-\d+(\.\d+)?$)\s*[=+\-@]/;
const NUMBER = /^(?=.{1,20}$)-?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$/;

export function renderNextBatch(reply) {
  if (reply.done) return null;
  const { next, race_id: id, evaluations } = reply;
  const evaluationCount = next.reduce((sum, batch) => sum + batch.example_ids.length, 0);
  const downloadBatch = () =>
    saveFile(`next-${evaluations.used}-${id}.csv`, formatBatchCsv(reply), "text/csv");
  const renderStep = (...children) => createElement("li", children);
  return createCard(
    "The next batch",
    createElement(
      "p",
      `${formatCount(evaluationCount, "evaluation")}, of ${formatCount(next.length, "candidate")}.`,
    ),
    createElement(
      "ol.steps",
      renderStep(createButton("Download the next batch", downloadBatch)),
      renderStep(
        "Evaluate each row's candidate on its example, and write the result in a new column named ",
        createElement("code", "value"),
        ".",
      ),
      renderStep("Add that file to the earlier ones, and ask again."),
    ),
    createHint(
      "The race id is ",
      createElement("code.name", id),
      ", which is also in the file's name. To go on another day you need it, the same settings, ",
      "and all the results so far.",
    ),
  );
}

function formatBatchCsv({ next, candidates }) {
  const numericNames = candidates.map(({ name }) => name).filter((name) => NUMBER.test(name));
  // A spreadsheet would convert the names 1.1 and 1.10 to the same number.
  const hasNumericCollision = (name) =>
    NUMBER.test(name) &&
    numericNames.some((other) => other !== name && Number(other) === Number(name));
  const quoteCell = (text, forceText) =>
    `"${forceText || FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  const formatRows = ({ candidate, example_ids: ids }) => {
    const name = quoteCell(candidate, hasNumericCollision(candidate));
    return ids.map((id) => `${name},${quoteCell(id)}\n`).join("");
  };
  return `candidate,example_id\n${next.map(formatRows).join("")}`;
}
