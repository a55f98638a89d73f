// Building blocks for controls, which are created from a schema and their first input's
// `attributes`.
//
// A control is `{ node, readValues, writeValues, toJson, toInputValues }`. `readValues` returns the
// inputs' values as strings, and `writeValues` sets them. `toJson` serializes those strings, and
// `toInputValues` derives them from the option's value. Optional members are `getDisplayValue`, and
// `setChoices`, which takes the `[value, label]` pairs that the files allow.

import { createElement } from "../dom.js";

export function createTextInput(tag, attributes) {
  return createElement(tag, { spellcheck: false, autocapitalize: "off", ...attributes });
}

/** Returns `readValues` and `writeValues` for `inputs`. */
export function createAccessors(inputs) {
  return {
    readValues: () => inputs.map((input) => input.value),
    writeValues: (inputValues) =>
      inputs.forEach((input, index) => (input.value = inputValues[index] ?? "")),
  };
}

export function createTextControl(tag, attributes, toJson, toText = String) {
  const node = createTextInput(tag, attributes);
  return { node, ...createAccessors([node]), toJson, toInputValues: (value) => [toText(value)] };
}

export function createOptions(choices) {
  return choices.map(([value, label]) => createElement("option", { value }, label));
}

/** Notifies the form's listeners of a programmatic change. */
export function dispatchChange(node) {
  for (const type of ["input", "change"]) node.dispatchEvent(new Event(type, { bubbles: true }));
}
