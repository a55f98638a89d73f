// Renders the candidates that are provably within `tolerance` of the best, and the cheapest one.

import { createCard, createElement, createHint, renderName } from "../dom.js";
import { formatInteger, formatUpperBound } from "../numbers.js";
import { renderStatistics } from "./answer.js";
import { renderNames } from "./lists.js";

export function renderGoodEnough(reply, { rows, bestLabel }) {
  const { good_enough: names, tolerance, cheapest, least_tolerance: minTolerance } = reply;
  if (!names) return null;
  const claim = `provably within ${tolerance} of ${bestLabel}`;
  if (!names.length) {
    return createCard(
      "Good enough",
      createElement("p.warning", `None is ${claim}.`),
      minTolerance !== null &&
        createHint(`These examples can prove a tolerance of ${formatUpperBound(minTolerance)}.`),
    );
  }
  return createCard(
    "Good enough",
    renderStatistics([
      [
        "Close to the best",
        `${formatInteger(names.length)} of ${formatInteger(rows.length)}`,
        claim,
      ],
      cheapest !== null && [
        "Cheapest",
        renderName(cheapest),
        "of those, by the costs that you gave",
      ],
    ]),
    createElement("p", renderNames(names)),
    createHint("Any of these may be picked. For the others it is unproved, not disproved."),
  );
}
