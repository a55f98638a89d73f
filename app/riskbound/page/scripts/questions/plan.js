// The plan question: the required sample size.

import { renderName } from "../dom.js";
import { formatCount } from "../numbers.js";
import { formatRange, isVacuous, renderAnswer, renderSingleCandidate } from "../views/answer.js";
import { renderAssumptions, renderNotes } from "../views/cards.js";

export const plan = {
  title: "How many examples do I need?",
  description:
    "Say how close to the best the pick must be, and how many candidates there are. Results of a " +
    "small trial run, a pilot, give a closer estimate, and can also size a regression test.",
  submitLabel: "Plan",
  filesLabel: "Pilot results",
  filesAreOptional: true,
  optionLabels: {
    baseline: {
      title: "Baseline",
      help:
        "In place of a target, plan a regression test: how many examples show that a " +
        "candidate is not much worse than this one.",
    },
    margin: { help: "How much worse is allowed, as a negative number such as −0.02." },
  },
  prerequisites: { margin: "baseline" },
  examples: {
    results: { target_excess_risk: 0.005 },
    predictions: { metric: "accuracy", baseline: "knn", margin: -0.01 },
    means: { target_excess_risk: 0.02, method: "hoeffding" },
  },
  renderView,
};

function renderView(reply) {
  if (reply.effective_size === 1) return [renderSingleCandidate(reply), renderNotes(reply)];
  const renderFirstCard = isVacuous(reply.target_excess_risk, reply)
    ? renderVacuousTarget
    : renderSampleSize;
  return [renderFirstCard(reply), renderNotes(reply), renderAssumptions(reply)];
}

function renderSampleSize(reply) {
  const { n, exact } = reply;
  return renderAnswer(reply, {
    overline: exact ? "Examples needed" : "An estimate, not a guarantee",
    headline:
      n === null ? "Out of reach" : `${exact ? "" : "About "}${formatCount(n, "fresh example")}`,
    statistics: [
      reply.baseline !== null && ["Baseline", renderName(reply.baseline), "of the regression test"],
      reply.baseline !== null && [
        "Allowance",
        String(-reply.margin),
        "how much worse a candidate may be",
      ],
    ],
    isInconclusive: n === null,
    hasGuarantee: exact && n !== null,
  });
}

function renderVacuousTarget(reply) {
  return renderAnswer(reply, {
    overline: "Nothing to plan",
    headline: "Any choice meets this target",
    summary:
      `A target of ${reply.target_excess_risk} is at least as wide as the range, ` +
      `${formatRange(reply)}. Give a smaller target, or the range that your values have.`,
    isInconclusive: true,
    hasGuarantee: false,
  });
}
