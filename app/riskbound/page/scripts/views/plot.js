// The interval plot: paginated rows, below an overview if there are many.
//
// A row has a `name`, a 1-based `position`, a `status`, and the values `lower`, `empirical` and
// `upper`. It may have a `penalized` value, and `tags`, a list of `[status, label]`.

import { capitalize, createElement, renderName } from "../dom.js";
import { formatInteger } from "../numbers.js";
import { createBadge } from "./answer.js";
import { computeAxis } from "./axis.js";
import { createPager } from "./lists.js";
import { createOverview } from "./overview.js";

const PLOT_PAGE_SIZE = 12;
const OVERVIEW_THRESHOLD = 3 * PLOT_PAGE_SIZE;

/**
 * `statusLabels` label the colors, `quantity` the intervals and `pointLabel` the point estimates.
 * `formatRow` formats a row's interval. `markers` are `{ value, className, text }`, for reference
 * lines. `areRanks` restricts the axis to integers, with the smallest on top.
 */
export function renderIntervalPlot({ markers = [], ...rest }) {
  const plot = { markers, ...rest };
  const { rows, statusLabels, pointLabel } = plot;
  const overview =
    rows.length > OVERVIEW_THRESHOLD && createOverview(plot, (index) => pager.goToIndex(index));
  const pager = createPager("the plot", rows, PLOT_PAGE_SIZE, (page) => {
    if (overview) overview.highlightRows(page);
    return renderIntervals(page, plot);
  });
  return [
    renderLegend([
      ...getLegendEntries(rows, statusLabels, "limits"),
      ["mean", pointLabel],
      "penalized" in rows[0] && ["penalty", "Penalty"],
      ...markers.map(({ className, text }) => [`mark.${className}`, text]),
    ]),
    overview.node,
    createElement("div.plot", pager.node),
  ];
}

/** `entries` is a list of `[className, text]`; falsy ones are omitted. */
export function renderLegend(entries) {
  const renderEntry = ([className, text]) =>
    createElement("li", createElement(`span.key.${className}`), text);
  return createElement("ul.legend", entries.filter(Boolean).map(renderEntry));
}

export function getLegendEntries(rows, statusLabels, shape) {
  return Object.entries(statusLabels)
    .filter(([status]) => rows.some((row) => row.status === status))
    .map(([status, text]) => [`${shape}.${status}`, text]);
}

function renderIntervals(page, plot) {
  const { statusLabels, quantity, formatRow, markers } = plot;
  const { toPercent, ticks } = computeAxis(page, plot);
  const renderBar = (className, from, to) =>
    createElement(`span.${className}`, {
      style: {
        left: `${Math.min(toPercent(from), toPercent(to))}%`,
        width: `${Math.abs(toPercent(to) - toPercent(from))}%`,
      },
    });
  const renderPoint = (className, value) =>
    createElement(`span.${className}`, { style: { left: `${toPercent(value)}%` } });
  const renderInterval = (row) =>
    createElement(
      `li.interval.${row.status}`,
      createElement("span.rank", formatInteger(row.position)),
      createElement("span.row-label", renderName(row.name), renderTags(row)),
      createElement("span.visually-hidden", statusLabels[row.status]),
      createElement(
        "span.track",
        ticks.map(({ value }) => renderPoint("rule", value)),
        markers.map(({ className, value }) => renderPoint(`mark.${className}`, value)),
        "penalized" in row && renderBar("penalty", row.empirical, row.penalized),
        renderBar("limits", row.lower, row.upper),
        renderPoint("mean", row.empirical),
      ),
      createElement("span.figures", formatRow(row)),
    );
  const renderTick = ({ value, text }) =>
    createElement("span", { style: { left: `${toPercent(value)}%` } }, text);
  return createElement(
    "ol.intervals",
    createElement(
      "li.interval.axis",
      { "aria-hidden": true },
      createElement("span.track", ticks.map(renderTick)),
      createElement("span.figures", capitalize(quantity)),
    ),
    page.map(renderInterval),
  );
}

function renderTags({ tags = [], filled }) {
  const allTags = filled ? [...tags, ["incomplete", `${formatInteger(filled)} missing`]] : tags;
  return allTags.map(([className, text]) => [" ", createBadge(className, text)]);
}
