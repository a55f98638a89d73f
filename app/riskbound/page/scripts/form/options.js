// A field for each option of the request models. The service validates the values.

import { DATA } from "../data.js";
import { createElement, createLinkButton, getElement, renderText, setChildren } from "../dom.js";
import { getChoices } from "./choices.js";
import { createControl } from "./controls.js";
import { dispatchChange } from "./inputs.js";
import { RequestError } from "./service.js";
import { ParseError } from "./parsing.js";
import { OPTION_LABELS, getOptionLabels, getOptionTitle } from "./labels.js";

const CONTAINER_IDS = ["revealed-options", "main-options", "reading-options", "guarantee-options"];
const SCHEMAS = { ...DATA.options, candidates: {} };

const fields = [...new Set([...Object.keys(OPTION_LABELS), ...Object.keys(SCHEMAS)])]
  .filter((name) => name in SCHEMAS)
  .map((name) => createField(name, { ...SCHEMAS[name], ...OPTION_LABELS[name]?.schema }));

/**
 * `optionStatuses` comes from `getOptionStatuses`. An option that is set is always visible. Options
 * in `revealedNames` are moved next to the error that mentions them.
 */
export function renderOptionFields(optionStatuses, revealedNames, state) {
  const hasFocus = (field) => field.node.contains(document.activeElement);
  const isVisible = (field) => {
    const { reason, isIrrelevant } = optionStatuses.get(field.name);
    const isApplicable = !reason && (!isIrrelevant || revealedNames.includes(field.name));
    return isApplicable || isSet(field) || hasFocus(field);
  };
  const getContainerId = (field) => {
    const { reason, isPrimary } = optionStatuses.get(field.name);
    if (hasFocus(field)) return CONTAINER_IDS.find((id) => getElement(id).contains(field.node));
    if (isPrimary || reason) return "main-options";
    if (revealedNames.includes(field.name)) return "revealed-options";
    return field.schema.isReadOption ? "reading-options" : "guarantee-options";
  };
  const visibleFields = fields.filter(
    (field) => optionStatuses.has(field.name) && isVisible(field),
  );
  const containerIds = new Map(visibleFields.map((field) => [field, getContainerId(field)]));
  for (const field of visibleFields) {
    field.updateLabels(
      getOptionLabels(field.name, state),
      isSet(field) && optionStatuses.get(field.name).reason,
    );
    field.setChoices?.(getChoices(field.name, state), state);
  }
  for (const id of CONTAINER_IDS) {
    const containerFields = visibleFields.filter((field) => containerIds.get(field) === id);
    reconcileChildren(
      getElement(id).querySelector("summary + div") ?? getElement(id),
      containerFields.map((field) => field.node),
    );
    getElement(id).hidden = !containerFields.length;
    // Options in a collapsed group are still sent, so its summary lists them.
    const summary = getElement(id).querySelector("summary small");
    if (summary) setChildren(summary, containerFields.filter(isSet).map(renderSummaryLine));
  }
}

/** Avoids moving retained nodes, which would lose focus. */
function reconcileChildren(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
}

function renderSummaryLine({ name, readValues, getDisplayValue }) {
  return createElement(
    "span",
    `${getOptionTitle(name)}: ${getDisplayValue?.() ?? readValues().join(", ")}`,
  );
}

/** Returns `[name, json]` pairs. JSON text preserves every digit of a large integer. */
export function serializeOptions(optionStatuses) {
  return getSetFields(optionStatuses).map((field) =>
    serializeField(field, optionStatuses.get(field.name)),
  );
}

/** Like `serializeOptions`, but skips invalid options. */
export function serializeValidOptions(optionStatuses) {
  return getSetFields(optionStatuses).flatMap((field) => {
    try {
      return [serializeField(field, optionStatuses.get(field.name))];
    } catch (error) {
      if (error instanceof RequestError) return [];
      throw error;
    }
  });
}

function getSetFields(optionStatuses) {
  return fields.filter((field) => optionStatuses.has(field.name) && isSet(field));
}

function serializeField(field, { reason }) {
  if (reason) throw buildFieldError(field, `${reason} Clear it.`);
  try {
    return [field.name, field.toJson(...field.readValues())];
  } catch (error) {
    throw error instanceof ParseError ? buildFieldError(field, error.message) : error;
  }
}

/** Maps each option that is set to its control's input values. */
export function getFieldValues() {
  return Object.fromEntries(fields.filter(isSet).map((field) => [field.name, field.readValues()]));
}

/** Writes `fieldValues` to the fields, and clears all other fields. */
export function setFieldValues(fieldValues) {
  for (const { name, writeValues } of fields) writeValues(fieldValues[name] ?? []);
}

/** Converts request options to the input values that produce them. */
export function toFieldValues(options) {
  const specified = fields.filter(({ name }) => (options[name] ?? null) !== null);
  return Object.fromEntries(
    specified.map(({ name, toInputValues }) => [name, toInputValues(options[name])]),
  );
}

function isSet({ readValues }) {
  return readValues().some((text) => text.trim());
}

function buildFieldError({ name }, message) {
  return new RequestError({
    detail: `${getOptionTitle(name)}: ${message}`,
    errors: [{ field: name }],
  });
}

function createField(name, schema) {
  const id = `option-${name}`;
  const control = createControl(name, schema, {
    id,
    "aria-describedby": `${id}-warning ${id}-hint`,
  });
  const label = createElement("label", { for: id });
  const warning = createElement("p.warning", { id: `${id}-warning`, role: "status" });
  const hint = createElement("p.hint", { id: `${id}-hint` });
  const node = createElement(
    "div.field",
    { "data-option": name },
    label,
    control.node,
    warning,
    hint,
  );
  const clearField = () => {
    control.writeValues([]);
    getElement(id).focus();
    dispatchChange(node);
  };
  let renderedKey = "";
  const updateLabels = ({ title, code = name, help }, reason) => {
    // A button that is recreated between mousedown and mouseup would miss the click.
    const key = String([title, help, reason]);
    if (key === renderedKey) return;
    renderedKey = key;
    setChildren(
      label,
      title && createElement("span", title, " "),
      code && createElement("code", code),
    );
    setChildren(warning, reason && [reason, " ", createLinkButton("Clear it", clearField)]);
    setChildren(hint, renderText(help ?? schema.description));
  };
  return { ...control, name, schema, node, updateLabels };
}
