// The certify question: a hypothesis test for each candidate.

import { capitalize, createCard, createElement, createHint, renderName } from "../dom.js";
import {
  formatConfidence,
  formatCount,
  formatFixed,
  formatInteger,
  formatSignificant,
  getDecimals,
} from "../numbers.js";
import { createBadge, renderAnswer } from "../views/answer.js";
import { renderAssumptions, renderDuplicates, renderNotes } from "../views/cards.js";
import { createNameColumn, renderPagedTable, renderWideTable } from "../views/lists.js";
import { getMetricLabels, hasMember } from "../views/estimates.js";
import { renderThresholds } from "../views/thresholds.js";

const STATUS_LABELS = { selected: "Recommended", contender: "Certified", outside: "Unproved" };

export const certify = {
  title: "Which ones provably pass?",
  description:
    "State a claim, such as a score above 0.9 or a win over a baseline. riskbound lists the " +
    "candidates for which the results prove it.",
  submitLabel: "Certify",
  filesLabel: "Results",
  optionLabels: {
    costs: { help: "The cheapest of those that pass is recommended. Use any one unit." },
  },
  prerequisites: { margin: "baseline" },
  examples: {
    results: { max_risk: 0.04 },
    predictions: {
      metric: "recall",
      thresholds: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
      min_score: 0.8,
      requirements: [{ metric: "precision", min_score: 0.9 }],
    },
    means: { min_score: 0.95 },
  },
  renderView,
};

function renderView(reply) {
  const { passed, candidates, certified, recommended, range } = reply;
  const decimals = getDecimals((range.high - range.low) / 10) + 1;
  const labels = getMetricLabels(reply, candidates[0].empirical_score !== null);
  const rows = candidates.map((row) => {
    const status = row.certified ? "contender" : "outside";
    return {
      ...row,
      empirical: row.empirical_score ?? row.empirical_risk,
      status: hasMember(row, recommended) ? "selected" : status,
    };
  });
  const recommendedRow =
    String(certified) !== recommended && rows.find((row) => hasMember(row, recommended));
  const countText = `${formatInteger(certified.length)} of ${formatCount(candidates.length, "candidate")}`;
  return [
    renderAnswer(reply, {
      overline: passed ? "Certified" : "Unproved",
      headline: passed ? countText : "Nothing is certified",
      statistics: [
        recommendedRow && [
          "Recommended",
          renderName(recommended),
          `${labels.meanTitle} on the sample: ${formatFixed(recommendedRow.empirical, decimals)}`,
        ],
      ],
      isInconclusive: !passed,
    }),
    renderThresholds(reply, rows, STATUS_LABELS, "Certified at"),
    renderTests(reply, rows, labels, decimals),
    renderClaimParts(reply, rows),
    renderNotes(reply),
    renderAssumptions(reply),
    renderDuplicates(candidates),
  ];
}

function renderVerdict(row) {
  return row.certified ? createBadge("selected", "Certified") : createBadge("outside", "Unproved");
}

function renderTests({ delta }, rows, { meanTitle }, decimals) {
  return createCard(
    "Tests",
    renderPagedTable("the tests", rows, [
      createNameColumn("Candidate"),
      { title: "Claim", isText: true, renderCell: renderVerdict },
      { title: meanTitle, renderCell: (row) => formatFixed(row.empirical, decimals) },
      rows.some((row) => row.filled) && {
        title: "Missing",
        renderCell: (row) => formatInteger(row.filled),
      },
      { title: "p-value", renderCell: (row) => formatSignificant(row.p_value, "ceil") },
      {
        title: "Adjusted p-value",
        renderCell: (row) => formatSignificant(row.adjusted_p_value, "ceil"),
      },
    ]),
    createHint(
      `For ${formatConfidence(delta)}% confidence, a claim is certified when its `,
      `adjusted p-value is at most ${delta}. `,
      "An unproved claim may still be true.",
    ),
  );
}

function renderClaimParts({ max_risk, min_score, baseline }, rows) {
  const { parts } = rows[0];
  // The tests table already covers a single-part claim on the main metric.
  if (parts.length === 1 && (max_risk ?? min_score ?? baseline) !== null) return null;
  const createColumn = ({ claim }, index) => ({
    name: claim,
    title: createElement("span.name", capitalize(claim)),
    renderCell: (row) => {
      const { mean, p_value: pValue } = row.parts[index];
      const meanText = formatFixed(mean, getDecimals(mean) + 1);
      return [
        !row.certified && pValue === row.p_value ? createBadge("worse", meanText) : meanText,
        createHint(`p = ${formatSignificant(pValue, "ceil")}`),
      ];
    },
  });
  const renderFailedPart = (row) =>
    createElement("span.name", row.certified ? "nothing" : row.weakest_part);
  return createCard(
    "Parts of the claim",
    createHint(
      "Each part's figure on the sample, and its p-value. A candidate passes only if all its ",
      "parts do. The unproved come first, and red marks the part with the weakest evidence.",
    ),
    renderWideTable(
      "the parts",
      rows.toSorted((a, b) => a.certified - b.certified),
      [
        createNameColumn("Candidate"),
        { title: "Fails on", isText: true, renderCell: renderFailedPart },
      ],
      parts.map(createColumn),
    ),
  );
}
