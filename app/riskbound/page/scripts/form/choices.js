// The selectable values of each option, as `[value, label]` pairs.

import { DATA } from "../data.js";
import { ParseError, parseThresholds } from "./parsing.js";

const MAX_BASELINES = 100_000;
const BUILT_IN_METRICS = Object.entries(DATA.metrics).map(
  ([name, { metricLabel, description }]) => [
    name,
    [metricLabel, description].filter(Boolean).join(": "),
  ],
);
const CHOICE_GETTERS = {
  baseline: listBaselines,
  costs: (preview) => preview.candidates,
  filter: (preview) => preview.filters,
  metric: (preview) => preview.metrics,
  positive_label: (preview) => preview.labels,
  requirements: (preview) =>
    preview.are_logs ? preview.metrics : listColumns(preview, ["value", "ignored"]),
};

export function getChoices(name, state) {
  const { inputType, preview } = state;
  if (inputType === "predictions" && ["metric", "requirements"].includes(name))
    return BUILT_IN_METRICS;
  const getValues =
    CHOICE_GETTERS[name] ?? (/_columns?$/.test(name) && (() => listColumns(preview)));
  return preview && getValues ? getValues(preview, state).map((value) => [value, value]) : [];
}

function listColumns(preview, roles) {
  return preview.columns
    .filter(({ role }) => roles?.includes(role) ?? true)
    .map(({ name }) => name);
}

function listBaselines({ candidates }, { inputType, fieldValues }) {
  if (inputType !== "predictions" || !fieldValues.thresholds) return candidates;
  try {
    const suffixes = parseThresholds(fieldValues.thresholds[0]).map(formatPythonFloat);
    if (candidates.length * suffixes.length > MAX_BASELINES) return [];
    return candidates.flatMap((name) => suffixes.map((suffix) => `${name}@${suffix}`));
  } catch (error) {
    if (error instanceof ParseError) return [];
    throw error;
  }
}

/** The service formats thresholds in names as Python floats: 1.0, 0.35, 1e-05. */
function formatPythonFloat(threshold) {
  if (Number.isInteger(threshold)) return threshold.toFixed(1);
  return threshold < 1e-4 ? threshold.toExponential().replace(/-(\d)$/, "-0$1") : String(threshold);
}
