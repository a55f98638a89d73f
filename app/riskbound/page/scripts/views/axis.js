// Computes a plot's axis.

import { formatFixed, getExponent } from "../numbers.js";

const MAX_TICKS = 6;

/** Returns ticks that cover `rows` and `markers`, and `toPercent`, which positions a value. */
export function computeAxis(rows, { range, markers, areRanks }) {
  const values = [
    ...rows.flatMap((row) => [row.lower, row.upper, row.penalized ?? row.empirical]),
    ...markers.map((marker) => marker.value),
  ];
  const minimum = values.reduce((a, b) => Math.min(a, b));
  const maximum = values.reduce((a, b) => Math.max(a, b));
  const margin = (maximum - minimum || range.high - range.low) / 30;
  const low = Math.max(range.low, minimum - margin);
  const high = Math.min(range.high, maximum + margin);
  const minStep = Math.max((high - low) / MAX_TICKS, areRanks ? 1 : 0);
  const step = [1, 2, 5, 10]
    .map((factor) => Number(`${factor}e${getExponent(minStep)}`))
    .find((size) => minStep <= size);
  const decimals = Math.max(0, -getExponent(step));
  const toPercent = (value) => (100 * (Math.min(high, Math.max(low, value)) - low)) / (high - low);
  const multiples = Array.from(
    { length: MAX_TICKS + 1 },
    (_, index) => (Math.ceil(low / step) + index) * step,
  );
  const ticks = [...(areRanks && minimum === 1 && step > 2 ? [1] : []), ...multiples]
    .filter((value) => value <= high + step / 1e6)
    .map((value) => ({ value, text: formatFixed(value, decimals) }));
  return { toPercent, ticks };
}
