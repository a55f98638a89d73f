// The race question: sequential evaluation with early elimination.

import { createCard, createElement, createHint, renderName } from "../dom.js";
import { formatCount, formatInteger } from "../numbers.js";
import { renderAnswer } from "../views/answer.js";
import { renderNextBatch } from "../views/batch.js";
import { renderAssumptions, renderDuplicates, renderNotes } from "../views/cards.js";
import { createPager } from "../views/lists.js";
import { getLegendEntries, renderLegend } from "../views/plot.js";
import {
  STATUS_LABELS,
  buildRanking,
  getSelectionStatistics,
  renderRanking,
} from "../views/ranking.js";
import { renderGoodEnough } from "../views/tolerance.js";

const PROGRESS_PAGE_SIZE = 12;

export const race = {
  title: "What should I evaluate next?",
  description:
    "A race saves evaluations by dropping clear losers early. Name the candidates and the " +
    "examples, evaluate the batch that you get, add its results, and ask again. Every answer " +
    "holds if you stop there.",
  submitLabel: "Get the next batch",
  filesLabel: "Results so far",
  filesAreOptional: true,
  isPartial: true,
  optionLabels: {
    tolerance: {
      help:
        "Stop once the leader is provably behind the best by at most this. The default, 0, " +
        "seldom stops early.",
    },
  },
  getNextOptions: ({ race_id }) => ({ race_id }),
  examples: { results: { tolerance: 0.02 } },
  renderView,
};

function renderView(reply) {
  const ranking = buildRanking(reply);
  const hasResults = ranking.rows.some((row) => row.n > 0);
  // Before its first look, a candidate has the worst value as a placeholder for its mean.
  const taggedRows = ranking.rows.map((row) =>
    row.n ? row : { ...row, tags: [["incomplete", "No results yet"]] },
  );
  return [
    hasResults ? renderLeader(reply, ranking) : renderStart(reply),
    renderNextBatch(reply),
    hasResults && renderProgress(reply, ranking),
    hasResults && reply.good_enough?.length && renderGoodEnough(reply, ranking),
    renderNotes(reply),
    hasResults && renderRanking({ ...ranking, rows: taggedRows }),
    renderAssumptions(reply),
    renderDuplicates(ranking.rows),
  ];
}

function renderStart(reply) {
  const poolText = formatCount(reply.look_sizes.at(-1), "example");
  return renderAnswer(reply, {
    overline: "The race has started",
    headline: `${formatCount(reply.candidates.length, "candidate")}, on up to ${poolText}`,
    hasGuarantee: false,
  });
}

function renderLeader(reply, ranking) {
  const { done, evaluations, tolerance } = reply;
  const stateText = done ? "The race is done" : "If you stop now";
  return renderAnswer(reply, {
    overline: `${stateText} · ${ranking.betterDirection} is better`,
    headline: renderName(reply.selected),
    warnings: [
      done &&
        reply.excess_risk_bound > tolerance &&
        `The examples ran out before it was shown to be within ${tolerance} of the best.`,
    ],
    statistics: [
      ...getSelectionStatistics(reply, ranking),
      [
        "Evaluations",
        formatInteger(evaluations.used),
        `of ${formatInteger(evaluations.full)} in the full table`,
      ],
    ],
  });
}

function renderProgress(reply, { rows }) {
  const poolSize = reply.look_sizes.at(-1);
  const batchSizes = new Map(
    reply.next.map((batch) => [batch.candidate, batch.example_ids.length]),
  );
  const renderBar = (className, start, count) =>
    createElement(`span.${className}`, {
      style: { left: `${(100 * start) / poolSize}%`, width: `${(100 * count) / poolSize}%` },
    });
  const renderRow = ({ name, status, position, n }) =>
    createElement(
      `li.interval.${status}`,
      createElement("span.rank", formatInteger(position)),
      createElement("span.row-label", renderName(name)),
      createElement("span.visually-hidden", STATUS_LABELS[status]),
      createElement(
        "span.track",
        renderBar("pool", 0, poolSize),
        renderBar("box", 0, n),
        batchSizes.has(name) && renderBar("next-batch", n, batchSizes.get(name)),
      ),
      createElement(
        "span.figures",
        formatInteger(n),
        batchSizes.has(name) && ` + ${formatInteger(batchSizes.get(name))}`,
      ),
    );
  const renderPage = (page) => createElement("ol.intervals", page.map(renderRow));
  return createCard(
    "Progress",
    createHint(
      `How many of the ${formatCount(poolSize, "example")} count for each candidate so far.`,
      !reply.done && " One with no next batch needs no more for now.",
    ),
    renderLegend([
      ...getLegendEntries(rows, STATUS_LABELS, "box"),
      !reply.done && ["next-batch", "Next batch"],
    ]),
    createElement(
      "div.plot",
      createPager("the progress", rows, PROGRESS_PAGE_SIZE, renderPage).node,
    ),
  );
}
