// The control factory for each option type. inputs.js defines the control interface.

import { createElement, createLinkButton } from "../dom.js";
import { formatConfidence } from "../numbers.js";
import { createAccessors, createOptions, createTextControl, dispatchChange } from "./inputs.js";
import { createMultiPicker, createPicker } from "./pickers.js";
import { createRequirementsControl } from "./requirements.js";
import {
  ParseError,
  parseThresholds,
  quoteName,
  splitLines,
  toInputText,
  toNamedNumbersJson,
  toNumberJson,
  toObjectJson,
  toRangeJson,
} from "./parsing.js";
import { CHOICE_LABELS } from "./labels.js";

const FACTORIES_BY_NAME = {
  range: createRangeControl,
  delta: createConfidenceControl,
  thresholds: createThresholdsControl,
  na_values: createNaValuesControl,
  requirements: createRequirementsControl,
  costs: createCostsControl,
  pool: createPoolControl,
  candidates: createCandidatesControl,
};
const FACTORIES_BY_TYPE = {
  boolean: createChoiceControl,
  string: createPicker,
  number: createNumberControl,
  integer: createNumberControl,
  object: createNamedNumbersControl,
};

export function createControl(name, schema, attributes) {
  const typeFactory =
    schema.items?.type === "string" ? createMultiPicker : FACTORIES_BY_TYPE[schema.type];
  const factory =
    FACTORIES_BY_NAME[name] ??
    (schema.enum && createChoiceControl) ??
    typeFactory ??
    createJsonControl;
  return factory(schema, attributes);
}

function createNumberControl(schema, attributes) {
  const placeholder = schema.default ?? "";
  const toJson = (text) => toNumberJson(text, schema);
  return createTextControl("input", { ...attributes, placeholder }, toJson, toInputText);
}

function createConfidenceControl(schema, attributes) {
  const toJson = (text) => {
    const percent = toNumberJson(text.replace(/%\s*$/, ""), { maximum: 100 });
    const decimals = percent.split(".")[1]?.length ?? 0;
    const delta = Number(`${(100 - percent).toFixed(decimals)}e-2`);
    if (delta >= schema.minimum && delta <= schema.maximum) return String(delta);
    const [minimum, maximum] = [schema.maximum, schema.minimum].map(formatConfidence);
    throw new ParseError(`Give a percentage from ${minimum} to ${maximum}, such as 95.`);
  };
  const placeholder = formatConfidence(schema.default);
  return createTextControl("input", { ...attributes, placeholder }, toJson, formatConfidence);
}

function createThresholdsControl(schema, attributes) {
  const toJson = (text) => JSON.stringify(parseThresholds(text));
  return createTextControl("input", attributes, toJson, (list) => list.join(" "));
}

/** "none" is the empty list. A comma between digits is a decimal separator. */
function createNaValuesControl(schema, attributes) {
  const toJson = (text) => {
    const items = text.split(/,?[\s;]+|,(?!\d)/).filter(Boolean);
    return /^\s*none\s*$/i.test(text) ? "[]" : `[${items.map((item) => toNumberJson(item))}]`;
  };
  const formatList = (list) => list.map(toInputText).join(" ") || "none";
  return createTextControl("input", attributes, toJson, formatList);
}

function createPoolControl(schema, attributes) {
  const toJson = (text) => {
    const lines = splitLines(text);
    return lines.length > 1 ? JSON.stringify(lines) : toNumberJson(text, { type: "integer" });
  };
  return createTextControl("textarea", attributes, toJson, (pool) => [pool].flat().join("\n"));
}

/** Serializes the names as the request's data, each with an empty list of values. */
function createCandidatesControl(schema, attributes) {
  const toJson = (text) => toObjectJson(splitLines(text).map((name) => [name.trim(), "[]"]));
  return createTextControl("textarea", { ...attributes, rows: 4 }, toJson);
}

function createNamedNumbersControl({ additionalProperties }, attributes) {
  const formatLines = (numbers) =>
    Object.entries(numbers).map(([name, value]) => `${quoteName(name)}: ${toInputText(value)}`);
  return createTextControl(
    "textarea",
    { placeholder: "linear: 20\ntrees: 500", ...attributes },
    (text) => toNamedNumbersJson(text, additionalProperties),
    (numbers) => formatLines(numbers).join("\n"),
  );
}

function createCostsControl(schema, attributes) {
  const placeholder = "small: 0.2\nlarge: 3";
  const control = createNamedNumbersControl(schema, { ...attributes, placeholder, rows: 3 });
  const textarea = control.node;
  let names = [];
  const listNames = () => {
    textarea.value = names.map((name) => `${quoteName(name)}: `).join("\n");
    textarea.rows = Math.min(names.length, 10);
    textarea.focus();
    textarea.selectionStart = textarea.selectionEnd = quoteName(names[0]).length + 2;
    textarea.scrollTop = 0;
    dispatchChange(textarea);
  };
  const listButton = createLinkButton("List the candidates", listNames);
  const setChoices = (choices) => {
    names = choices.map(([name]) => name);
    listButton.hidden = !names.length || Boolean(textarea.value.trim());
  };
  return { ...control, node: createElement("div.field", textarea, listButton), setChoices };
}

/** The fallback for an option type without a dedicated control. */
function createJsonControl(schema, attributes) {
  const toJson = (text) => {
    try {
      JSON.parse(text);
    } catch {
      throw new ParseError("This is not JSON. Write it as the API reference does.");
    }
    return text;
  };
  return createTextControl(
    "textarea",
    { ...attributes, placeholder: "JSON" },
    toJson,
    JSON.stringify,
  );
}

function createChoiceControl(schema, attributes) {
  const getLabel = (value) =>
    schema.choiceLabels?.[value] ?? CHOICE_LABELS[value] ?? String(value ?? "automatic");
  const values = (schema.enum ?? [true, false]).filter(
    (value) => schema.keepsDefault || value !== schema.default,
  );
  const node = createElement(
    "select",
    attributes,
    createOptions([
      ["", schema.emptyLabel ?? getLabel(schema.default)],
      ...values.map((value) => [JSON.stringify(value), getLabel(value)]),
    ]),
  );
  const toInputValues = (value) => [values.includes(value) ? JSON.stringify(value) : ""];
  const getDisplayValue = () => node.selectedOptions[0].text;
  return { node, ...createAccessors([node]), toJson: String, toInputValues, getDisplayValue };
}

function createRangeControl(schema, attributes) {
  const endpoints = ["low", "high"];
  const inputs = endpoints.map((endpoint, index) =>
    createElement("input", {
      ...(!index && attributes),
      placeholder: schema.default?.[endpoint] ?? "",
      "aria-label": `range ${endpoint}`,
    }),
  );
  return {
    node: createElement("div.range", inputs[0], "to", inputs[1]),
    ...createAccessors(inputs),
    toJson: toRangeJson,
    toInputValues: (range) => endpoints.map((endpoint) => toInputText(range[endpoint] ?? "")),
    getDisplayValue: () => inputs.map((input) => input.value || input.placeholder).join(" to "),
  };
}
