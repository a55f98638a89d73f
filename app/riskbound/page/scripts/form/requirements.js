// The control for `requirements`, with one row each, such as "precision, above, 0.9".

import { DATA } from "../data.js";
import { createButton, createElement, createLinkButton, setChildren } from "../dom.js";
import { createAccessors, createOptions, createTextInput, dispatchChange } from "./inputs.js";
import { createPicker } from "./pickers.js";
import { ParseError, toInputText, toNumberJson, toObjectJson, toRangeJson } from "./parsing.js";

const COMPARISONS = [
  ["min_score", "above"],
  ["max_risk", "below"],
];

/** Each row has one input value: the JSON array of its inputs' values. */
export function createRequirementsControl(schema, attributes) {
  const list = createElement("div.field");
  let [rows, choices, isBuiltIn] = [[], [], false];

  function createRow([name, ...inputValues]) {
    const metric = createPicker({ emptyLabel: "choose…" }, { "aria-label": "Required metric" });
    const comparison = createElement(
      "select",
      { "aria-label": "Above or below" },
      createOptions(COMPARISONS),
    );
    const [threshold, low, high] = ["Required value", "Its least value", "Its greatest value"].map(
      (label) => createTextInput("input", { "aria-label": label }),
    );
    const accessors = createAccessors([comparison, threshold, low, high]);
    const range = createElement("div.range.hint", "Own range", low, "to", high);
    const removeRow = () => {
      writeValues(
        rows.filter((other) => other !== row).map((other) => JSON.stringify(other.readValues())),
      );
      addButton.focus();
      dispatchChange(list);
    };
    const updateRow = () => {
      metric.setChoices(choices);
      const metricInfo = isBuiltIn && DATA.metrics[metric.readValues()[0]];
      range.hidden = isBuiltIn && !metricInfo?.requiresRange && !low.value && !high.value;
      if (metricInfo)
        comparison.value = metricInfo.direction === "scores" ? "min_score" : "max_risk";
    };
    const node = createElement(
      "div.requirement",
      { input: updateRow },
      metric.node,
      createElement("div.range", comparison, threshold, createLinkButton("Remove", removeRow)),
      range,
    );
    const row = {
      node,
      updateRow,
      focus: metric.focus,
      readValues: () => [...metric.readValues(), ...accessors.readValues()],
    };
    metric.writeValues([name]);
    accessors.writeValues(inputValues);
    updateRow();
    return row;
  }

  function writeValues(inputValues) {
    rows = inputValues.map((text) => createRow(JSON.parse(text)));
    setChildren(
      list,
      rows.map((row) => row.node),
    );
  }

  const readValues = () => rows.map((row) => JSON.stringify(row.readValues()));
  const addRow = () => {
    writeValues([...readValues(), JSON.stringify(["", "min_score"])]);
    rows.at(-1).focus();
    dispatchChange(list);
  };
  const addButton = createButton("Add a requirement", addRow, {
    ...attributes,
    "aria-label": "Add a requirement",
  });
  const setChoices = (newChoices, { inputType }) => {
    [choices, isBuiltIn] = [newChoices, inputType === "predictions"];
    for (const row of rows) row.updateRow();
  };
  return {
    node: createElement("div.field", list, addButton),
    readValues,
    writeValues,
    setChoices,
    toJson,
    toInputValues,
  };
}

/** Returns the metric names in the control's `inputValues`. */
export function getRequiredMetrics(inputValues = []) {
  return inputValues.map((text) => JSON.parse(text)[0]).filter(Boolean);
}

function toJson(...inputValues) {
  const serializeRow = ([metric, comparison, threshold, ...endpoints]) => {
    if (!metric || !threshold.trim()) {
      throw new ParseError("Each needs a metric and a value. Fill them in, or remove it.");
    }
    const range = endpoints.join("").trim() ? [["range", toRangeJson(...endpoints)]] : [];
    return toObjectJson([
      ["metric", JSON.stringify(metric)],
      [comparison, toNumberJson(threshold)],
      ...range,
    ]);
  };
  return `[${inputValues.map((text) => serializeRow(JSON.parse(text)))}]`;
}

function toInputValues(requirements) {
  return requirements.map(({ metric, min_score: minScore, max_risk: maxRisk, range }) => {
    const comparison = (minScore ?? null) === null ? "max_risk" : "min_score";
    const numbers = [minScore ?? maxRisk, range?.low ?? "", range?.high ?? ""];
    return JSON.stringify([metric, comparison, ...numbers.map(toInputText)]);
  });
}
