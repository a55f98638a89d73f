// Metric labels and estimates in the request's orientation: scores or losses.

import { DATA } from "../data.js";
import { capitalize } from "../dom.js";
import { getDecimals } from "../numbers.js";

/** `metricLabel` is "loss" or "F1"; `meanLabel` is its sample estimate, "mean loss" or "F1". */
export function getMetricLabels({ metric, reading, range, clipped }, higherIsBetter) {
  const logMetric = reading?.shape === "log" && reading.value_column;
  const name =
    DATA.metrics[metric]?.metricLabel ?? (logMetric || (higherIsBetter ? "score" : "loss"));
  const metricLabel = clipped ? `clipped ${name}` : name;
  const meanLabel = metric ? metricLabel : `mean ${metricLabel}`;
  return {
    metricLabel,
    meanLabel,
    meanTitle: capitalize(meanLabel),
    betterDirection: higherIsBetter ? "higher" : "lower",
    range,
  };
}

/** Returns the metric labels, and a row with the estimate and bounds of each candidate. */
export function getEstimates(reply) {
  const higherIsBetter = reply.candidates[0].score !== null;
  const rows = reply.candidates.map((candidate, index) => ({
    ...candidate,
    ...candidate.estimate,
    position: index + 1,
  }));
  const decimals = getDecimals(rows[0].upper - rows[0].lower);
  return { ...getMetricLabels(reply, higherIsBetter), higherIsBetter, rows, decimals };
}

/** The cheapest member of a duplicate group may be one of its `aliases`. */
export function hasMember({ name, aliases }, member) {
  return name === member || aliases.includes(member);
}
