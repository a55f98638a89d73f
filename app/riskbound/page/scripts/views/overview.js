// An SVG overview of all rows of a plot, with one path per status regardless of the row count.

import { createElement } from "../dom.js";
import { formatInteger } from "../numbers.js";
import { computeAxis } from "./axis.js";

/** `goToIndex` is called with the clicked row's index. `highlightRows` shades the given rows. */
export function createOverview(plot, goToIndex) {
  const { rows, statusLabels, quantity, markers, areRanks } = plot;
  const { toPercent, ticks } = computeAxis(rows, plot);
  const toY = (value) => (areRanks ? toPercent(value) : 100 - toPercent(value)).toFixed(2);
  const toPathSegment = (row) => `M${row.position - 0.5} ${toY(row.lower)}V${toY(row.upper)}`;
  const renderIntervals = (status) =>
    createElement(`path.${status}`, {
      d: rows
        .filter((row) => row.status === status)
        .map(toPathSegment)
        .join(""),
      style: { strokeWidth: `max(${status === "selected" ? 3 : 1}px, ${65 / rows.length}cqw)` },
    });
  const means = rows.map((row) => `M${row.position - 1} ${toY(row.empirical)}h1`).join("");
  const pageHighlight = createElement("path.on-page");
  const svg = createElement(
    "svg",
    {
      viewBox: `0 0 ${rows.length} 100`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `The limits on the ${quantity} of all ${formatInteger(rows.length)} candidates`,
      click: ({ clientX }) => {
        const { left, width } = svg.getBoundingClientRect();
        goToIndex(Math.floor(((clientX - left) / width) * rows.length));
      },
    },
    pageHighlight,
    Object.keys(statusLabels).reverse().map(renderIntervals),
    markers.map(({ className, value }) =>
      createElement(`path.mark.${className}`, { d: `M0 ${toY(value)}H${rows.length}` }),
    ),
    createElement("path.means", { d: means }),
  );
  const gridLines = ticks.map(({ value, text }) =>
    createElement(
      "span.level",
      { "aria-hidden": true, style: { top: `${toY(value)}%` } },
      createElement("span", text),
    ),
  );
  return {
    node: createElement(
      "figure.overview",
      createElement("div", gridLines, svg),
      createElement(
        "figcaption.hint",
        `All ${formatInteger(rows.length)}, best first. The shaded ones are named below; click to move.`,
      ),
    ),
    highlightRows: (page) =>
      pageHighlight.setAttribute(
        "d",
        page.map((row) => `M${row.position - 1} 0h1v100h-1z`).join(""),
      ),
  };
}
