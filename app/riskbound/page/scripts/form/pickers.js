// Controls that select names from the preview. Without a preview they accept free text.

import { createElement, createRemoveButton, renderName, setChildren } from "../dom.js";
import { formatInteger } from "../numbers.js";
import { createOptions, createTextInput, dispatchChange } from "./inputs.js";

// Above this count, a text input with autocompletion replaces the `<select>`.
const MAX_SELECT_OPTIONS = 1000;
const MAX_SUGGESTIONS = 30;
const MAX_VISIBLE_NAMES = 200;
let pickerCount = 0;

export function createPicker({ emptyLabel = "automatic" }, attributes) {
  const suggestions = createElement("datalist", { id: `suggestions-${pickerCount++}` });
  const textInput = createTextInput("input", {
    ...attributes,
    list: suggestions.id,
    input: updateSuggestions,
  });
  const select = createElement("select", attributes);
  const node = createElement("div.picker", textInput, suggestions);
  let [input, choices] = [textInput, []];

  function updateSuggestions() {
    const isMatch = ([value]) => value.toLowerCase().includes(textInput.value.toLowerCase());
    setChildren(suggestions, createOptions(choices.filter(isMatch).slice(0, MAX_SUGGESTIONS)));
  }

  function writeValues([text = ""]) {
    // A value that is not among `choices` stays visible, and the service rejects it.
    const isUnknown = text && !choices.some(([value]) => value === text);
    if (input === select) {
      setChildren(
        select,
        createOptions([["", emptyLabel], ...(isUnknown ? [[text, text]] : []), ...choices]),
      );
    }
    input.value = text;
  }

  function setChoices(newChoices) {
    if (String(newChoices) === String(choices)) return;
    const [previousInput, text, hasFocus] = [input, input.value, document.activeElement === input];
    choices = newChoices;
    input = choices.length && choices.length <= MAX_SELECT_OPTIONS ? select : textInput;
    if (input !== previousInput) previousInput.replaceWith(input);
    writeValues([text]);
    updateSuggestions();
    if (hasFocus) input.focus({ preventScroll: true });
  }

  const toInputValues = (value) => [String(value)];
  const focus = () => input.focus();
  return {
    node,
    readValues: () => [input.value],
    writeValues,
    setChoices,
    focus,
    toJson: JSON.stringify,
    toInputValues,
  };
}

export function createMultiPicker(schema, attributes) {
  const picker = createPicker({ emptyLabel: "add one…" }, attributes);
  const selectedList = createElement("ul.files");
  let names = [];

  function writeValues(inputValues) {
    names = inputValues.filter(Boolean);
    picker.writeValues([]);
    const renderItem = (name) => {
      const removeName = () => {
        writeValues(names.filter((other) => other !== name));
        picker.focus();
        dispatchChange(selectedList);
      };
      return createElement("li", renderName(name), createRemoveButton(name, removeName));
    };
    const hiddenCount = names.length - MAX_VISIBLE_NAMES;
    setChildren(
      selectedList,
      hiddenCount > 0 && createElement("li", `${formatInteger(hiddenCount)} more, and`),
      names.slice(-MAX_VISIBLE_NAMES).map(renderItem),
    );
  }

  const readValues = () => [...new Set([...names, ...picker.readValues()])].filter(Boolean);
  picker.node.addEventListener("change", () => writeValues(readValues()));
  return {
    node: createElement("div.field", selectedList, picker.node),
    readValues,
    writeValues,
    setChoices: picker.setChoices,
    toJson: (...inputValues) => JSON.stringify(inputValues),
    toInputValues: (list) => list,
  };
}
