// Paginated lists, whose DOM size is independent of the number of candidates.

import {
  createButton,
  createElement,
  createHint,
  createLinkButton,
  renderName,
  setChildren,
} from "../dom.js";
import { formatInteger } from "../numbers.js";

const TABLE_PAGE_SIZE = 10;
const MAX_VISIBLE_COLUMNS = 6;
const INITIAL_NAME_COUNT = 8;
const NAME_COUNT_INCREMENT = 200;
const MAX_PRINTED_ITEMS = 1000;

/**
 * `renderPage` maps one page of items to nodes. Items with a `name` are searchable. `goToIndex`
 * opens the page that contains the item at an index.
 */
export function createPager(label, items, pageSize, renderPage) {
  const body = createElement("div");
  const position = createElement("span.hint", { "aria-live": "polite" });
  const previous = createButton("Previous", () => openPage(start - pageSize));
  const next = createButton("Next", () => openPage(start + pageSize));
  const search = createElement("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Find a name in ${label}`,
    input: () => {
      // A shrinking list would shift the scroll position under the search box.
      body.style.minHeight = search.value && `${body.offsetHeight}px`;
      applyFilter(0);
      // An on-screen keyboard covers the lower half of the viewport.
      if (search.getBoundingClientRect().top > innerHeight / 3) search.scrollIntoView();
    },
  });
  let filtered = items;
  let start = 0;

  function showItems(list, offset, count) {
    const page = list.slice(offset, offset + count);
    setChildren(body, page.length ? renderPage(page) : createHint("No name matches."));
    position.textContent = page.length
      ? `${formatInteger(offset + 1)}–${formatInteger(offset + page.length)} of ${formatInteger(list.length)}`
      : "0 found";
  }

  function openPage(index) {
    start = Math.floor(Math.max(0, Math.min(index, filtered.length - 1)) / pageSize) * pageSize;
    showItems(filtered, start, pageSize);
    // The `disabled` attribute would drop keyboard focus.
    previous.ariaDisabled = start === 0;
    next.ariaDisabled = start + pageSize >= filtered.length;
  }

  function applyFilter(index) {
    const terms = search.value.toLowerCase().match(/\S+/g);
    const hasAllTerms = (name) => terms.every((term) => name.toLowerCase().includes(term));
    const isMatch = ({ name, aliases = [] }) => [name, ...aliases].some(hasAllTerms);
    filtered = terms ? items.filter(isMatch) : items;
    openPage(index);
  }

  function goToIndex(index) {
    search.value = body.style.minHeight = "";
    applyFilter(index);
  }

  openPage(0);
  const controls = createElement(
    "div.pager",
    { role: "group", "aria-label": `Pages of ${label}` },
    position,
    previous,
    next,
  );
  const hasMultiplePages = items.length > pageSize;
  const node = createElement(
    "div.paged",
    { expand: () => showItems(items, 0, MAX_PRINTED_ITEMS), collapse: () => openPage(start) },
    hasMultiplePages && items[0].name && search,
    body,
    hasMultiplePages && controls,
  );
  return { node, goToIndex };
}

/** A horizontally scrollable table. `sections` maps tags such as `tbody` to their rows. */
export function renderTable(label, sections) {
  const children = Object.entries(sections).map(([tag, rows]) => createElement(tag, rows));
  const attributes = { tabindex: 0, role: "group", "aria-label": label };
  return createElement("div.scroller", attributes, createElement("table", children));
}

/** A column is `{ title, renderCell, isText }`; `isText` aligns it left. Falsy ones are omitted. */
export function renderPagedTable(label, items, allColumns) {
  const columns = allColumns.filter(Boolean);
  const renderRow = (tag, getContent) => {
    const renderCell = (column) =>
      createElement(column.isText ? tag : `${tag}.number`, getContent(column));
    return createElement("tr", columns.map(renderCell));
  };
  const renderItem = (item) => renderRow("td", (column) => column.renderCell(item));
  const header = renderRow("th", (column) => column.title);
  const renderPage = (page) =>
    renderTable(`Table of ${label}`, { thead: header, tbody: page.map(renderItem) });
  return createPager(label, items, TABLE_PAGE_SIZE, renderPage).node;
}

/** Shows `fixedColumns` and one page of `pagedColumns`, each of which has a `name`. */
export function renderWideTable(label, items, fixedColumns, pagedColumns) {
  const table = createElement("div");
  const showColumns = (offset) =>
    setChildren(
      table,
      renderPagedTable(label, items, [
        ...fixedColumns,
        ...pagedColumns.slice(offset, offset + MAX_VISIBLE_COLUMNS),
      ]),
    );
  const renderOption = ({ name }, index) =>
    index % MAX_VISIBLE_COLUMNS === 0 &&
    createElement(
      "option",
      { value: index },
      `From ${formatInteger(index + 1)} of ${formatInteger(pagedColumns.length)}: ${name}`,
    );
  const handleChange = ({ target }) => showColumns(Number(target.value));
  return [
    pagedColumns.length > MAX_VISIBLE_COLUMNS &&
      createElement(
        "select.columns",
        { change: handleChange, "aria-label": `Columns of ${label}` },
        pagedColumns.map(renderOption),
      ),
    showColumns(0),
  ];
}

export function createNameColumn(title) {
  return { title, isText: true, renderCell: (item) => renderName(item.name) };
}

export function renderNames(names, visibleCount = INITIAL_NAME_COUNT) {
  const list = createElement("span.names", {
    tabindex: -1,
    expand: () => showNames(names.length),
    collapse: () => showNames(visibleCount),
  });
  const showMore = () =>
    showNames((visibleCount += NAME_COUNT_INCREMENT)).focus({ preventScroll: true });
  const showNames = (count) => {
    const hiddenCount = names.length - count;
    return setChildren(
      list,
      names.slice(0, count).map((name, index) => [index && ", ", renderName(name)]),
      hiddenCount > 0 && [
        " and ",
        createLinkButton(`${formatInteger(hiddenCount)} more`, showMore),
      ],
    );
  };
  return showNames(visibleCount);
}

/** Expands paginated and truncated lists for printing. */
export function expandListsOnPrint() {
  const dispatchToLists = (type) => {
    // Pagers first, because the rows that they render contain name lists.
    for (const selector of [".paged", "span.names"]) {
      for (const list of document.querySelectorAll(selector)) list.dispatchEvent(new Event(type));
    }
  };
  addEventListener("beforeprint", () => dispatchToLists("expand"));
  addEventListener("afterprint", () => dispatchToLists("collapse"));
}
