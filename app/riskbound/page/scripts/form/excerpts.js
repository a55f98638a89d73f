// Renders the first rows of the files, with each column's role.

import { createElement, createHint, renderName, renderText, setChildren } from "../dom.js";
import { formatCount } from "../numbers.js";
import { createPager, renderTable } from "../views/lists.js";
import { createOptions } from "./inputs.js";
import { ROLE_LABELS, getAllowedRoles } from "./roles.js";

const COLUMNS_PER_PAGE = 6;

/** Opens at `initialColumn`. `setRole` is called with a column's name and its new role. */
export function renderExcerpts(state, initialColumn, setRole) {
  const { excerpts } = state.preview;
  if (!excerpts.length) return null;
  const body = createElement("div");
  const showExcerpt = (index) =>
    setChildren(body, renderExcerpt(excerpts[index], state, initialColumn, setRole));
  const getTitle = ({ file, alike }) =>
    alike > 1 ? `${file}, and ${formatCount(alike - 1, "more file")} like it` : file;
  const initialIndex = Math.max(
    0,
    excerpts.findIndex(({ columns }) => columns.includes(initialColumn)),
  );
  const fileSelect = createElement(
    "select.columns",
    { "aria-label": "File to show", change: () => showExcerpt(fileSelect.selectedIndex) },
    createOptions(excerpts.map((excerpt, index) => [index, getTitle(excerpt)])),
  );
  fileSelect.selectedIndex = initialIndex;
  return [
    excerpts.length > 1 ? fileSelect : createHint(renderName(getTitle(excerpts[0]))),
    showExcerpt(initialIndex),
  ];
}

function renderExcerpt({ columns: names, rows }, state, initialColumn, setRole) {
  const columnsByName = new Map(state.preview.columns.map((column) => [column.name, column]));
  const columns = names.map((name, index) => ({
    name,
    index,
    role: "ignored",
    reason: "",
    ...columnsByName.get(name),
  }));
  const renderRole = (column) => {
    const roles = getAllowedRoles(column, state);
    if (roles.length === 1) return createElement("p.role", ROLE_LABELS[column.role]);
    const select = createElement(
      "select.role",
      {
        "aria-label": `Role of ${column.name}`,
        "data-column": column.name,
        change: () => setRole(column.name, select.value),
      },
      createOptions(roles.map((role) => [role, ROLE_LABELS[role]])),
    );
    select.value = column.role;
    return select;
  };
  const renderPage = (page) => {
    const renderRow = (tag, renderCell) =>
      createElement(
        "tr",
        page.map((column) => createElement(tag, { "data-role": column.role }, renderCell(column))),
      );
    return renderTable("The first rows", {
      thead: [renderRow("td", renderRole), renderRow("th", ({ name }) => renderName(name))],
      tbody: rows.map((row) => renderRow("td", ({ index }) => createElement("bdi", row[index]))),
      tfoot: renderRow("td.hint", ({ reason }) => renderText(reason)),
    });
  };
  const pager = createPager("the columns", columns, COLUMNS_PER_PAGE, renderPage);
  pager.goToIndex(names.indexOf(initialColumn));
  return pager.node;
}
