// The bounds question: a priori guarantees for n examples.

import { formatCount, formatUpperBound } from "../numbers.js";
import { formatRange, isVacuous, renderAnswer, renderSingleCandidate } from "../views/answer.js";
import {
  renderAssumptions,
  renderDuplicates,
  renderFamilies,
  renderNotes,
  renderPenalties,
} from "../views/cards.js";
import { createNameColumn } from "../views/lists.js";

export const bounds = {
  title: "What do n examples guarantee?",
  description:
    "Before any data: say how many examples and candidates there are, and learn how far from the " +
    "best the pick can be.",
  submitLabel: "Compute bounds",
  examples: { results: { n: 1200 } },
  renderView,
};

function renderView(reply) {
  const { penalty, oracle_bound, terms } = reply;
  const rows = reply.candidates ?? [{ name: "The largest penalty", penalty, oracle_bound, terms }];
  return [
    renderBoundsAnswer(reply),
    renderNotes(reply),
    renderAssumptions(reply),
    renderPenalties(reply, rows, {
      leadingColumns: [createNameColumn("Candidate")],
      trailingColumns: [],
    }),
    renderDuplicates(reply.candidates ?? []),
    renderFamilies(reply),
  ];
}

function renderBoundsAnswer(reply) {
  if (reply.effective_size === 1) return renderSingleCandidate(reply);
  const [overline, bound] = ["Before any data", formatUpperBound(reply.oracle_bound)];
  if (!isVacuous(reply.oracle_bound, reply)) {
    return renderAnswer(reply, { overline, headline: `Behind by at most ${bound}` });
  }
  return renderAnswer(reply, {
    overline,
    headline: "Too few examples to guarantee anything",
    summary:
      `With ${formatCount(reply.n, "example")} the bound is ${bound}, which is at least as wide as ` +
      `the range, ${formatRange(reply)}. Use more examples or fewer candidates.`,
    isInconclusive: true,
    hasGuarantee: false,
  });
}
