// The first card of every result.

import { createElement, createHint, renderText } from "../dom.js";
import { formatConfidence } from "../numbers.js";

const PREPROCESSING_LABELS = {
  missing_filled: "missing values counted as the worst",
  clipped: "values clipped to the range",
};

/**
 * `statistics` are `[title, value, caption]` and `warnings` are sentences; falsy ones are omitted.
 * `isInconclusive` styles an answer that proves nothing, and `isFailure` a proven negative result.
 */
export function renderAnswer(reply, options) {
  const { overline, headline, summary = reply.summary, warnings = [], statistics = [] } = options;
  const { isInconclusive = false, isFailure = false, hasGuarantee = true } = options;
  return createElement(
    `section.card.answer${isInconclusive ? ".inconclusive" : ""}${isFailure ? ".failure" : ""}`,
    { "aria-label": "Answer" },
    createElement("p.overline", overline, reply.clipped > 0 && " · clipped values"),
    createElement("h2", { tabindex: -1 }, headline),
    warnings.filter(Boolean).map((warning) => createElement("p.warning", warning)),
    createElement("p.summary", renderText(summary)),
    renderStatistics(statistics || []),
    hasGuarantee && createHint(describeGuarantee(reply)),
  );
}

export function renderStatistics(statistics) {
  const renderStatistic = ([title, value, caption]) =>
    createElement(
      "div",
      createElement("dt", title),
      createElement("dd", value),
      createElement("dd.hint", caption),
    );
  return (
    statistics.some(Boolean) && createElement("dl", statistics.filter(Boolean).map(renderStatistic))
  );
}

function describeGuarantee({ notes, delta }) {
  const preprocessingSteps = notes.map((note) => PREPROCESSING_LABELS[note.code]).filter(Boolean);
  return [
    `${formatConfidence(delta)}% confidence: if the assumptions below hold, the chance that any `,
    `claim here is false is at most ${delta}.`,
    preprocessingSteps.length &&
      ` All figures are for the data with ${preprocessingSteps.join(" and ")}.`,
  ];
}

/** The difference between two candidates cannot exceed the width of `range`. */
export function isVacuous(distance, { range }) {
  return distance >= range.high - range.low;
}

export function formatRange({ range }) {
  return `${range.low} to ${range.high}`;
}

/** The answer to a question about selection when there is only one candidate. */
export function renderSingleCandidate(reply) {
  return renderAnswer(reply, {
    overline: "One candidate",
    headline: "There is nothing to choose",
    summary:
      "A single candidate is the best of its list, whatever the number of examples. To learn " +
      "how good it is, give its results to select or to certify.",
    isInconclusive: true,
    hasGuarantee: false,
  });
}

export function createBadge(className, text) {
  return createElement(`span.badge.${className}`, text);
}
