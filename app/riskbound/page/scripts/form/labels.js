// Option titles and help texts. An unlisted option uses its name and its schema's description.

import { DATA } from "../data.js";
import { capitalize } from "../dom.js";

/**
 * In form order. `isPrimary` keeps a field visible, `code` and `help` override the schema's name
 * and description, and `schema` is merged into the schema of its control.
 */
export const OPTION_LABELS = {
  metric: {
    title: "Metric",
    help: "Which of the log's figures to read.",
    schema: { emptyLabel: "choose…" },
  },
  filter: {
    title: "Filter",
    help: "Which of the log's ways of judging an answer to read.",
    schema: { emptyLabel: "choose…" },
  },
  positive_label: {
    title: "Positive label",
    isPrimary: true,
    help: "The label that precision, recall and probabilities are about. By default 1 or true.",
  },
  thresholds: {
    title: "Thresholds to try",
    isPrimary: true,
    help:
      "For probabilities, such as `0.1 to 0.9 by 0.05`, or `0.3 0.5`. Each model at each " +
      "threshold is a candidate.",
  },
  candidates: {
    title: "Candidates",
    isPrimary: true,
    code: "",
    help: "To start a race: one name on each line. No results are needed yet.",
  },
  pool: {
    title: "All the examples",
    isPrimary: true,
    help: "Their ids, one on each line. Or how many there are, if the ids are 0, 1, 2 and so on.",
  },
  n: { title: "Examples", isPrimary: true, help: "How many each candidate is evaluated on." },
  binary: {
    title: "Each was right or wrong",
    isPrimary: true,
    help: "Say yes for an accuracy or a pass rate: the answer is then tighter.",
  },
  min_score: {
    title: "Score to exceed",
    isPrimary: true,
    help: "Prove that the true figure is above this.",
  },
  max_risk: {
    title: "Loss to stay below",
    isPrimary: true,
    help: "Prove that the true figure is below this.",
  },
  target_excess_risk: { title: "Target distance from the best", isPrimary: true },
  baseline: { title: "Baseline to beat", isPrimary: true, schema: { emptyLabel: "none" } },
  margin: { title: "Margin", isPrimary: true },
  requirements: {
    title: "Further requirements",
    help: "Other figures that must hold too, such as a precision above 0.9.",
  },
  each_task: {
    title: "Must hold in every task",
    help: "Prove the claim for each task on its own.",
  },
  average: {
    title: "What counts the same",
    help: "With each task, a small task weighs as much as a large one. By default, each example.",
    // Some logs are rejected unless this is explicit, even with the default value.
    schema: {
      keepsDefault: true,
      emptyLabel: "default",
      choiceLabels: { examples: "each example", tasks: "each task" },
    },
  },
  // The default differs between questions.
  tolerance: { title: "Tolerance", isPrimary: true, schema: { default: null } },
  costs: {
    title: "Costs",
    isPrimary: true,
    help: "What each costs to run, in any one unit, to find the cheapest that is good enough.",
  },
  race_id: {
    title: "Race id",
    isPrimary: true,
    help: "Filled in for you when the race starts. Clear it to start another.",
  },
  size: { title: "Candidates", isPrimary: true },
  delta: {
    title: "Confidence, in %",
    isPrimary: true,
    code: "1 − delta",
    help: "With 95% confidence, the chance that any claim in the answer is false is at most 5%.",
  },
  range: { title: "Range of the values" },
  threshold: { title: "One threshold" },
  decimals: { title: "Decimal places" },
  missing: { title: "Missing values" },
  na_values: {
    title: "Numbers that mean missing",
    help:
      "Such as `-1 -999`. Rows with such a label are left out. Enter `none` if an isolated " +
      "negative value is real.",
  },
  clip: { title: "Clip values to the range" },
  seed: { title: "Seed" },
  looks: { title: "Times you will ask" },
  tried: { title: "Candidates tried in all" },
  method: { title: "Method" },
  bernstein_constant: { title: "Variance constant" },
  family_sizes: { title: "Families and their sizes" },
  id_column: { title: "Column of example ids" },
  no_id_column: { title: "Rows have no ids" },
  task_column: { title: "Column of tasks" },
  candidate_columns: { title: "Candidates' columns" },
  name_columns: { title: "Columns of names" },
  value_column: { title: "Column of values" },
  label_column: { title: "Column of true labels" },
  ignore_columns: { title: "Columns to leave out" },
  transposed: { title: "Rows are candidates" },
  check_direction: {
    title: "Check names against the direction",
    help: "Choose no to accept a column such as `wer` where higher is better.",
  },
  files_are: { title: "Files with the same ids" },
  named_by: { title: "What names a candidate" },
  join_by_position: { title: "Join line by line" },
  skip_blank_rows: { title: "Skip blank rows" },
  header_row: { title: "Row of column names" },
  separator: { title: "Between cells" },
  decimal_mark: { title: "Decimal mark" },
  percent_as: { title: "Percentages" },
  sheet: { title: "Sheet" },
};

export const CHOICE_LABELS = {
  "\t": "tab",
  ",": "comma",
  ";": "semicolon",
  "|": "bar",
  ".": "point",
  true: "yes",
  false: "no",
};

export function getOptionLabels(name, { question, route, inputType, metric }) {
  const metricLabel = metric && capitalize(metric.metricLabel);
  const predictionLabels = {
    metric: { help: "How predictions are judged. It says which way is better." },
    range: { help: "From 0 to the greatest loss that one example can have." },
    min_score: metricLabel && { title: `${metricLabel} to exceed` },
    max_risk: metricLabel && { title: `${metricLabel} to stay below` },
  };
  return {
    help: DATA.routes[route][name],
    ...OPTION_LABELS[name],
    ...(inputType === "predictions" && question.filesLabel && predictionLabels[name]),
    ...question.optionLabels?.[name],
  };
}

export function getOptionTitle(name) {
  return OPTION_LABELS[name]?.title ?? name;
}
