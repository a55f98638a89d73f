// The compare question: rank intervals, or differences from a baseline.

import { createCard, createHint, renderName } from "../dom.js";
import {
  formatCount,
  formatFixed,
  formatInteger,
  formatInterval,
  getDecimals,
} from "../numbers.js";
import { renderAnswer } from "../views/answer.js";
import { insertNotes, renderAssumptions, renderDuplicates } from "../views/cards.js";
import { createNameColumn, renderNames, renderPagedTable } from "../views/lists.js";
import { renderIntervalPlot } from "../views/plot.js";
import { renderTaskMeans } from "../views/tasks.js";
import { getEstimates, hasMember } from "../views/estimates.js";

const STATUS_BY_VERDICT = {
  better: "better",
  no_worse: "contender",
  undecided: "outside",
  worse: "worse",
};

export const compare = {
  title: "Who is better than whom?",
  description:
    "See which differences are real: the ranks that each candidate may truly hold, or whether any " +
    "is better or worse than a baseline.",
  submitLabel: "Compare",
  filesLabel: "Results",
  optionLabels: {
    baseline: {
      title: "Baseline",
      help: "Each is compared with it, such as the one in use today. Without it, all are ranked.",
    },
    tolerance: { help: "A drop of up to this much is no regression. By default 0." },
  },
  prerequisites: { tolerance: "baseline", costs: "baseline" },
  examples: { predictions: { metric: "accuracy", baseline: "forest" } },
  renderView,
};

function renderView(reply) {
  const estimates = getEstimates(reply);
  const [answer, plot] = (reply.baseline === null ? renderRanks : renderBaselineComparison)(
    reply,
    estimates,
  );
  return [
    answer,
    insertNotes(reply, plot),
    renderMeans(estimates),
    renderTaskMeans(estimates),
    renderAssumptions(reply),
    renderDuplicates(estimates.rows),
  ];
}

function renderRanks(reply, { rows, betterDirection, meanLabel }) {
  const leaders = rows.filter((row) => row.rank.best === 1);
  const decidedCount = rows.reduce((sum, row) => sum + row.beats.length, 0);
  const pairCount = (rows.length * (rows.length - 1)) / 2;
  const scopeSuffix = reply.tried ? " of those sent" : "";
  const hasUniqueLeader = leaders.length === 1;
  const toPlotRow = (row) => ({
    ...row,
    lower: row.rank.best,
    upper: row.rank.worst,
    empirical: rows.findIndex((other) => other.empirical === row.empirical) + 1,
    status: row.rank.best === 1 ? "contender" : "outside",
  });
  const formatRankRange = ({ lower, upper }) =>
    [...new Set([lower, upper])].map(formatInteger).join(" to ");
  return [
    renderAnswer(reply, {
      overline: `Ranks · ${betterDirection} is better`,
      headline: !decidedCount
        ? "No difference is proved"
        : hasUniqueLeader
          ? [renderName(leaders[0].name), ` is the best${scopeSuffix}`]
          : `${formatInteger(leaders.length)} of ${formatInteger(rows.length)} may be the best${scopeSuffix}`,
      statistics: pairCount && [
        [
          "Pairs decided",
          `${formatInteger(decidedCount)} of ${formatInteger(pairCount)}`,
          "one is provably better",
        ],
        [
          "May be first",
          `${formatInteger(leaders.length)} of ${formatInteger(rows.length)}`,
          "none beats them",
        ],
      ],
      isInconclusive: !decidedCount,
    }),
    createCard(
      "Ranges of rank",
      createHint(
        `Each line spans the places that a candidate may truly hold by ${meanLabel}. 1 is the best.`,
      ),
      renderIntervalPlot({
        rows: rows.map(toPlotRow),
        range: { low: 0.5, high: rows.length + 0.5 },
        statusLabels: { contender: "May be first", outside: "Provably beaten by another" },
        quantity: "true rank",
        pointLabel: "Rank on the sample",
        formatRow: formatRankRange,
        areRanks: true,
      }),
    ),
  ];
}

function renderBaselineComparison(reply, estimates) {
  const { tolerance, cheapest, worse } = reply;
  const statusLabels = {
    better: "Better",
    contender: tolerance ? "No regression" : "No worse",
    outside: "Undecided",
    worse: "Worse",
    baseline: "Baseline",
  };
  const rows = estimates.rows.map((row) => {
    const status = STATUS_BY_VERDICT[row.verdict] ?? "baseline";
    const tags = [[status, statusLabels[status]]];
    if (hasMember(row, cheapest)) tags.push(["better", "Cheapest"]);
    return { ...row, empirical: 0, lower: 0, upper: 0, ...row.difference, status, tags };
  });
  const challengerCount = rows.length - 1;
  const countRows = (status) => rows.filter((row) => row.status === status).length;
  const getStatistic = (status, caption) => [
    statusLabels[status],
    formatInteger(countRows(status)),
    caption,
  ];
  const headlineStatus = ["worse", "better", "contender"].find(countRows);
  const phrases = {
    worse: tolerance ? `worse by more than ${tolerance}` : "worse",
    better: "better",
    contender: tolerance ? `worse by at most ${tolerance}` : "no worse",
  };
  const countText = `${formatInteger(countRows(headlineStatus))} of ${formatCount(challengerCount, "candidate")}`;
  return [
    renderAnswer(reply, {
      overline: `Against the baseline · ${estimates.betterDirection} is better`,
      headline: headlineStatus
        ? `${countText} ${countRows(headlineStatus) === 1 ? "is" : "are"} ${phrases[headlineStatus]}`
        : "No difference is proved",
      warnings: [worse.length && ["Provably worse: ", renderNames(worse), "."]],
      statistics: [
        challengerCount > 1 && getStatistic("better", "proved"),
        challengerCount > 1 &&
          countRows("contender") &&
          getStatistic("contender", `proved ${phrases.contender}`),
        challengerCount > 1 &&
          getStatistic("outside", "a regression is neither proved nor ruled out"),
        challengerCount > 1 &&
          getStatistic("worse", tolerance ? `by more than ${tolerance}, proved` : "proved"),
        cheapest !== null && [
          "Cheapest",
          renderName(cheapest),
          "of those shown to be no regression",
        ],
      ],
      isInconclusive: !headlineStatus,
      isFailure: !reply.passed,
    }),
    renderDifferences(reply, { ...estimates, rows }, statusLabels),
  ];
}

function renderDifferences({ baseline, tolerance }, estimates, statusLabels) {
  const { rows, range, metricLabel, higherIsBetter } = estimates;
  const widths = rows.filter((row) => row.difference).map((row) => row.upper - row.lower);
  const decimals = getDecimals(widths.reduce((a, b) => Math.min(a, b)));
  const width = range.high - range.low;
  const toleranceMarker = {
    className: "tolerance",
    value: higherIsBetter ? -tolerance : tolerance,
  };
  return createCard(
    "Differences from the baseline",
    createHint(
      `Each line spans the limits on a candidate's true ${metricLabel} less that of `,
      renderName(baseline),
      `. ${higherIsBetter ? "Above" : "Below"} zero is better.`,
    ),
    renderIntervalPlot({
      rows,
      range: { low: -width, high: width },
      statusLabels,
      quantity: "true difference",
      pointLabel: "Difference on the sample",
      formatRow: (row) => row.difference && formatInterval(row, decimals),
      markers: [
        { className: "zero", value: 0, text: "No difference" },
        ...(tolerance ? [{ ...toleranceMarker, text: "Tolerance" }] : []),
      ],
    }),
  );
}

function renderMeans({ rows, metricLabel, meanTitle, decimals }) {
  return createCard(
    "Each on its own",
    renderPagedTable("the candidates", rows, [
      createNameColumn("Candidate"),
      { title: meanTitle, renderCell: (row) => formatFixed(row.empirical, decimals) },
      { title: `True ${metricLabel}`, renderCell: (row) => formatInterval(row, decimals) },
      rows[0].beats && {
        title: "Provably beats",
        isText: true,
        renderCell: ({ beats }) => (beats.length ? renderNames(beats, 2) : "none"),
      },
    ]),
  );
}
