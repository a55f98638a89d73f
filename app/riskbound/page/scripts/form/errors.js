// Renders an error with its details and layout suggestions.

import { createButton, createElement, createHint, renderName, renderText } from "../dom.js";
import { formatCount } from "../numbers.js";

const LOCATION_KEYS = ["file", "row", "column", "candidate", "example", "field"];

/** `applySuggestion` is called with the selected element of `readings`. */
export function renderError({ message, errors = [], readings = [] }, applySuggestion) {
  const renderSuggestion = (suggestion) =>
    createButton(renderText(suggestion.description), () => applySuggestion(suggestion));
  return [
    createElement("p", renderText(message)),
    errors.length > 1 &&
      createElement(
        "details",
        createElement("summary", `List ${formatCount(errors.length, "fault")}`),
        createElement("ul", errors.map(renderErrorDetail)),
      ),
    readings.length &&
      createElement(
        "div.readings",
        { role: "group", "aria-label": "How should it be read?" },
        createElement("span.label", { "aria-hidden": true }, "How should it be read?"),
        readings.map(renderSuggestion),
      ),
  ];
}

/** Returns the identifiers in an error that may be option names. */
export function findOptionNames({ message, errors = [] }) {
  const fields = errors.map((detail) => detail.field?.split(".")[0]);
  return [...(message.match(/(?<=`)\w+/g) ?? []), ...fields];
}

function renderErrorDetail(detail) {
  const errorLocation = LOCATION_KEYS.filter((key) => (detail[key] ?? null) !== null).map(
    (key, index) => [index && ", ", `${key} `, renderName(String(detail[key]))],
  );
  return createElement("li", renderText(detail.message), createHint(errorLocation));
}
