// Determines which options apply to the current form state.
//
// `state` comes from `getFormState`. `state.preview` is the preview reply or null, and
// `state.metric` describes the selected metric for predictions.

import { DATA } from "../data.js";
import { OPTION_LABELS } from "./labels.js";
import { getRequiredMetrics } from "./requirements.js";

const METRIC_OPTIONS = Object.values(DATA.metrics).flatMap((metric) => metric.options);
const PREDICTION_OPTIONS = [...METRIC_OPTIONS, "label_column"];
const MEANS_OPTIONS = ["n", "binary", "decimals"];
const PER_EXAMPLE_OPTIONS = [
  ...["missing", "na_values", "clip", "average", "each_task", "requirements"],
  ...["id_column", "no_id_column", "task_column", "join_by_position", "files_are"],
];
const MULTI_FILE_OPTIONS = ["files_are", "named_by", "join_by_position"];
const LOG_OPTIONS = ["metric", "filter", "files_are"];
const NON_RACE_OPTIONS = ["looks", "tried", "average", "skip_blank_rows"];

/**
 * Maps each option of the question to its status. An option with a `reason` must not be sent.
 * `isIrrelevant` hides it until it is set, after which the service validates it. `isPrimary` keeps
 * it out of the collapsed groups.
 */
export function getOptionStatuses(state) {
  const { name, question, route } = state;
  const routes = question.filesAreOptional ? [name, `${name}/file`] : [route];
  const options = new Set(routes.flatMap((routeName) => Object.keys(DATA.routes[routeName])));
  // Once there are results, `race_id` authenticates the race's initial candidate names.
  if (question.isPartial && !(state.sendsFiles && state.fieldValues.race_id)) {
    options.add("candidates");
  }
  const getStatus = (option) => ({
    reason: getRejectionReason(option, state),
    isIrrelevant: isIrrelevant(option, state),
    isPrimary: isPrimary(option, state),
  });
  return new Map([...options].map((option) => [option, getStatus(option)]));
}

function getRejectionReason(option, state) {
  const { question, route, inputType } = state;
  const isInRoute = option === "candidates" ? !state.sendsFiles : option in DATA.routes[route];
  const fileOptions = [
    ...PREDICTION_OPTIONS,
    ...MEANS_OPTIONS,
    "metric",
    "baseline",
    "missing",
    "na_values",
    "average",
  ];
  if (!isInRoute || (question.filesLabel && !state.sendsFiles && fileOptions.includes(option))) {
    return `This does not apply ${state.sendsFiles ? "with" : "without"} files.`;
  }
  if (!question.filesLabel) return null;
  if (PREDICTION_OPTIONS.includes(option) && inputType !== "predictions") {
    return "This applies only to predictions.";
  }
  if (MEANS_OPTIONS.includes(option) && inputType !== "means")
    return "This applies only to a leaderboard.";
  const direction = inputType === "predictions" ? state.metric?.direction : state.direction;
  if (option === { scores: "max_risk", losses: "min_score" }[direction]) {
    const betterDirection = direction === "scores" ? "higher" : "lower";
    return `This no longer applies, since ${betterDirection} is better.`;
  }
  return null;
}

function isIrrelevant(option, state) {
  const { question, inputType, fieldValues, preview } = state;
  const [metric, prerequisite] = [state.metric, question.prerequisites?.[option]];
  if (prerequisite && !fieldValues[prerequisite]) return true;
  if (question.isPartial && NON_RACE_OPTIONS.includes(option)) return true;
  if (option === "bernstein_constant") return !fieldValues.method?.[0].includes("bernstein");
  if (option === "target_excess_risk") return state.sendsFiles && Boolean(fieldValues.baseline);
  if (!state.sendsFiles) return option === "clip" && !question.isPartial;
  if (inputType === "means" && [...PER_EXAMPLE_OPTIONS, "metric", "filter"].includes(option))
    return true;
  if (inputType === "predictions") {
    if (option === "threshold" && fieldValues.thresholds) return true;
    if (METRIC_OPTIONS.includes(option)) return !acceptsMetricOption(option, state);
    const override = {
      metric: false,
      requirements: false,
      range: !metric?.requiresRange,
      clip: !metric?.requiresRange,
      min_score: !metric,
      max_risk: !metric,
    }[option];
    if (override !== undefined) return override;
  }
  return Boolean(preview) && !isRelevantToFiles(option, state);
}

/** A requirement's metric counts too, except for `thresholds`, which defines the candidates. */
function acceptsMetricOption(option, { metric, route, fieldValues }) {
  const includesRequirements = "requirements" in DATA.routes[route] && option !== "thresholds";
  const requiredNames = includesRequirements ? getRequiredMetrics(fieldValues.requirements) : [];
  const metrics = [metric, ...requiredNames.map((name) => DATA.metrics[name])];
  return metrics.some((metricInfo) => metricInfo?.options.includes(option));
}

function isRelevantToFiles(option, { preview, uploads }) {
  if (MULTI_FILE_OPTIONS.includes(option) && uploads.length < 2) return false;
  if (preview.are_logs && DATA.options[option]?.isReadOption && !LOG_OPTIONS.includes(option))
    return false;
  const isText = preview.formats.some((format) => ["csv", "tsv"].includes(format));
  return (
    {
      metric: preview.are_logs,
      filter: preview.filters.length > 1,
      sheet: preview.formats.includes("xlsx"),
      separator: isText,
      average: preview.tasks > 1,
      each_task: preview.tasks > 1,
      requirements: ["long", "single", "log"].includes(preview.reading?.shape),
    }[option] ?? true
  );
}

function isPrimary(option, state) {
  const { inputType, preview } = state;
  const overrides = {
    metric: inputType === "predictions" || preview?.metrics.length > 1,
    filter: Boolean(preview),
    average: Boolean(preview),
    each_task: Boolean(preview),
    requirements: inputType === "predictions" || Boolean(preview),
    range: state.sendsFiles && (inputType === "means" || state.metric?.requiresRange),
  };
  const labels = OPTION_LABELS[option] ?? { isPrimary: METRIC_OPTIONS.includes(option) };
  return Boolean(overrides[option] ?? labels.isPrimary);
}
