// Candidates named like `model@0.35`, as a strip of thresholds for each model.

import { createCard, createElement, createHint, renderName } from "../dom.js";
import { formatInteger } from "../numbers.js";
import { createPager } from "./lists.js";
import { getLegendEntries, renderLegend } from "./plot.js";

const THRESHOLD_NAME = /^(?<model>.*)@(?<threshold>[01]\.\d+|[\d.]+e-\d+)$/s;
const MODELS_PER_PAGE = 12;
const MAX_TICK_LABELS = 5;

/**
 * `rows` have a `name` and a `status`, which is a key of `statusLabels`. Every status except
 * "outside" counts as passing, and `passingLabel` is the heading of the passing ranges.
 */
export function renderThresholds({ metric }, rows, statusLabels, passingLabel) {
  const models = metric && groupByModel(rows);
  if (!models) return null;
  const allThresholds = models.flatMap((model) => [...model.statusByThreshold.keys()]);
  const thresholds = [...new Set(allThresholds)].sort((a, b) => a - b);
  if (thresholds.length < 2) return null;
  const renderStrip = (model) =>
    createElement(
      "li.interval",
      createElement("span.row-label", renderName(model.name)),
      createElement("span.track", renderCells(model, thresholds, statusLabels)),
      createElement("span.figures", formatPassingRanges(model, thresholds)),
    );
  const renderPage = (page) =>
    createElement("ol.intervals", renderAxis(thresholds, passingLabel), page.map(renderStrip));
  return createCard(
    "Thresholds",
    createHint(
      `A box for each of the ${formatInteger(thresholds.length)} thresholds that were tried. `,
      "Nothing is claimed of those between them.",
    ),
    renderLegend(getLegendEntries(rows, statusLabels, "box")),
    createElement(
      "div.plot.strips",
      createPager("the thresholds", models, MODELS_PER_PAGE, renderPage).node,
    ),
  );
}

/** Ordered by each model's first row. Returns null unless every name has a threshold. */
function groupByModel(rows) {
  const models = new Map();
  for (const { name, status } of rows) {
    const { model, threshold } = name.match(THRESHOLD_NAME)?.groups ?? {};
    if (!threshold) return null;
    if (!models.has(model)) models.set(model, { name: model, statusByThreshold: new Map() });
    models.get(model).statusByThreshold.set(Number(threshold), status);
  }
  return [...models.values()];
}

function renderCells({ statusByThreshold }, thresholds, statusLabels) {
  const renderBoxes = (status) =>
    createElement(`path.${status}`, {
      d: thresholds
        .map((value, index) =>
          statusByThreshold.get(value) === status ? `M${index + 0.06} 0h.88v1h-.88z` : "",
        )
        .join(""),
    });
  return createElement(
    "svg",
    { viewBox: `0 0 ${thresholds.length} 1`, preserveAspectRatio: "none", "aria-hidden": true },
    Object.keys(statusLabels).reverse().map(renderBoxes),
  );
}

/** Returns text such as "0.2, 0.35 to 0.6". */
function formatPassingRanges({ statusByThreshold }, thresholds) {
  const isPassing = (index) =>
    (statusByThreshold.get(thresholds[index]) ?? "outside") !== "outside";
  const runs = [];
  thresholds.forEach((threshold, index) => {
    if (!isPassing(index)) return;
    if (isPassing(index - 1)) runs.at(-1)[1] = threshold;
    else runs.push([threshold]);
  });
  return runs.map((run) => run.join(" to ")).join(", ") || "none";
}

function renderAxis(thresholds, title) {
  const step = Math.ceil((thresholds.length - 1) / (MAX_TICK_LABELS - 1));
  const renderTick = (threshold, index) =>
    index % step === 0 &&
    createElement(
      "span",
      { style: { left: `${(100 * (index + 0.5)) / thresholds.length}%` } },
      String(threshold),
    );
  return createElement(
    "li.interval.axis",
    createElement("span.track", { "aria-hidden": true }, thresholds.map(renderTick)),
    createElement("span.figures", title),
  );
}
