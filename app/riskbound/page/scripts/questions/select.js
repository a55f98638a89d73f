// The select question: the best candidate and its guarantees.

import { renderName } from "../dom.js";
import { formatCount } from "../numbers.js";
import { isVacuous, renderAnswer } from "../views/answer.js";
import {
  insertNotes,
  renderAssumptions,
  renderDuplicates,
  renderFamilies,
} from "../views/cards.js";
import { renderNames } from "../views/lists.js";
import {
  STATUS_LABELS,
  buildRanking,
  getSelectionStatistics,
  renderRankedPenalties,
  renderRanking,
} from "../views/ranking.js";
import { renderTaskMeans } from "../views/tasks.js";
import { renderThresholds } from "../views/thresholds.js";
import { renderGoodEnough } from "../views/tolerance.js";

// Equal means may differ in their last digits because of summation order.
const RELATIVE_TIE_TOLERANCE = 1e-12;

export const select = {
  title: "Which one should I pick?",
  description:
    "Give each candidate's results. riskbound selects one, and says how good it really is, how " +
    "far from the true best it can be, and who may still be the best.",
  submitLabel: "Select",
  filesLabel: "Results",
  optionLabels: {
    tolerance: { help: "Also list those that are provably behind the best by at most this." },
  },
  prerequisites: { costs: "tolerance" },
  examples: { predictions: { metric: "f1" } },
  renderView,
};

function renderView(reply) {
  const ranking = buildRanking(reply);
  const { rows, betterDirection } = ranking;
  return [
    renderAnswer(reply, {
      overline: `Selected · ${betterDirection} is better`,
      headline: renderName(reply.selected),
      warnings: getWarnings(reply, ranking),
      statistics: getSelectionStatistics(reply, ranking),
    }),
    renderGoodEnough(reply, ranking),
    insertNotes(
      reply,
      renderRanking(ranking),
      renderThresholds(reply, rows, STATUS_LABELS, STATUS_LABELS.contender),
    ),
    renderTaskMeans(ranking),
    renderAssumptions(reply),
    renderRankedPenalties(reply, ranking),
    renderDuplicates(rows),
    renderFamilies(reply),
  ];
}

function getWarnings(reply, { rows: [first, ...others], meanLabel, range }) {
  const tieTolerance = RELATIVE_TIE_TOLERANCE * (range.high - range.low);
  const tied = others
    .filter((row) => Math.abs(row.empirical_risk - first.empirical_risk) <= tieTolerance)
    .map((row) => row.name);
  return [
    tied.length && ["A tie with ", renderNames(tied), `: the ${meanLabel} is the same.`],
    others.length &&
      isVacuous(reply.excess_risk_bound, reply) &&
      `With ${formatCount(reply.n, "example")}, nothing shows that this choice is near the best.`,
  ];
}
