// The ranking view that select and race share.

import { createCard, createHint } from "../dom.js";
import {
  formatCount,
  formatFixed,
  formatInteger,
  formatInterval,
  formatUpperBound,
} from "../numbers.js";
import { createBadge, formatRange, isVacuous } from "./answer.js";
import { renderPenalties } from "./cards.js";
import { createNameColumn, renderNames } from "./lists.js";
import { renderIntervalPlot } from "./plot.js";
import { getEstimates, hasMember } from "./estimates.js";

export const STATUS_LABELS = {
  selected: "Selected",
  contender: "In the best set",
  outside: "Outside the best set",
};

export function buildRanking(reply) {
  const estimates = getEstimates(reply);
  const goodEnough = new Set(reply.good_enough);
  const rows = estimates.rows.map((row) => {
    const status = row.in_best_set ? "contender" : "outside";
    const tagLabel = hasMember(row, reply.cheapest) ? "Cheapest" : "Good enough";
    return {
      ...row,
      penalized: estimates.higherIsBetter
        ? reply.range.high - row.penalized_risk
        : row.penalized_risk,
      status: row.name === reply.selected ? "selected" : status,
      tags: goodEnough.has(row.name) ? [["better", tagLabel]] : [],
    };
  });
  const scopeSuffix = reply.tried ? " of those sent" : "";
  const clippingSuffix = reply.clipped ? " on the clipped values" : "";
  return { ...estimates, rows, bestLabel: `the true best${scopeSuffix}${clippingSuffix}` };
}

export function getSelectionStatistics(reply, { rows, metricLabel, decimals, bestLabel }) {
  const selectedStatistic = [
    `True ${metricLabel}`,
    formatInterval(rows[0], decimals),
    `${formatFixed(rows[0].empirical, decimals)} on ${formatCount(reply.n, "example")}`,
  ];
  if (rows.length === 1) return [selectedStatistic];
  return [
    selectedStatistic,
    isVacuous(reply.excess_risk_bound, reply)
      ? [
          "Behind by",
          "Any amount",
          `in the range ${formatRange(reply)}, compared with ${bestLabel}`,
        ]
      : [
          "Behind by at most",
          formatUpperBound(reply.excess_risk_bound),
          `compared with ${bestLabel}`,
        ],
    [
      "Best set",
      `${formatInteger(reply.best_set.length)} of ${formatInteger(rows.length)}`,
      `holds ${bestLabel}`,
    ],
  ];
}

export function renderRanking({
  rows,
  range,
  metricLabel,
  meanLabel,
  meanTitle,
  decimals,
  betterDirection,
  bestLabel,
}) {
  const rule = `${meanLabel} ${betterDirection === "higher" ? "−" : "+"} penalty`;
  return createCard(
    "Candidates, best first",
    createHint(
      `Ranked by ${rule}; ${betterDirection} is better. Each line spans the limits on a true ${metricLabel}.`,
    ),
    renderIntervalPlot({
      rows,
      range,
      statusLabels: STATUS_LABELS,
      quantity: `true ${metricLabel}`,
      pointLabel: `${meanTitle} on the sample`,
      formatRow: (row) => formatInterval(row, decimals),
    }),
    createHint(
      `The best set, which holds ${bestLabel}, is `,
      renderNames(rows.filter((row) => row.in_best_set).map((row) => row.name)),
      ".",
    ),
    createHint(
      "Being outside the best set does not show that a candidate is worse than the selected one.",
    ),
  );
}

export function renderRankedPenalties(
  reply,
  { rows, metricLabel, meanTitle, decimals, higherIsBetter },
) {
  const formatPenalized = (row) =>
    formatFixed(row.penalized, decimals, higherIsBetter ? "floor" : "ceil");
  const renderStatus = (row) => createBadge(row.status, STATUS_LABELS[row.status]);
  return renderPenalties(reply, rows, {
    leadingColumns: [
      { title: "Rank", renderCell: (row) => formatInteger(row.position) },
      createNameColumn("Candidate"),
      { title: meanTitle, renderCell: (row) => formatFixed(row.empirical, decimals) },
    ],
    trailingColumns: [
      { title: `Penalized ${metricLabel}`, renderCell: formatPenalized },
      { title: "Standing", isText: true, renderCell: renderStatus },
    ],
  });
}
