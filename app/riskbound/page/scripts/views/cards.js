// Result cards that several questions share.

import {
  createButton,
  createCard,
  createElement,
  createHint,
  renderName,
  renderText,
  saveFile,
} from "../dom.js";
import { createNameColumn, createPager, renderNames, renderPagedTable } from "./lists.js";
import { formatCount, formatInteger, formatSignificant, formatUpperBound } from "../numbers.js";

const NOTES_PER_PAGE = 4;
const MAX_INPUT_LENGTH = 300;
export const SHAPE_LABELS = {
  wide: "a column per candidate",
  long: "a row per candidate and example",
  transposed: "a row per candidate",
  single: "a file per candidate",
  leaderboard: "a mean per candidate",
  log: "an evaluation log",
};

/** Unlike other notes, agreement notes weaken no claim, and there can be thousands of them. */
function isAgreement(note) {
  return note.code === "sample_agreement";
}

/** Puts the notes before `cards` if any of them qualifies the answer, and otherwise after. */
export function insertNotes(reply, ...cards) {
  const notes = renderNotes(reply);
  return reply.notes.every(isAgreement) ? [cards, notes] : [notes, cards];
}

export function renderNotes({ notes }) {
  if (!notes.length) return null;
  const renderItem = (note) =>
    createElement(
      "li",
      renderText(note.message),
      note.candidates.some((name) => !note.message.includes(`'${name}'`)) &&
        createHint(renderNames(note.candidates)),
    );
  const sorted = notes.toSorted((a, b) => isAgreement(a) - isAgreement(b));
  const renderPage = (page) => createElement("ul.notes", page.map(renderItem));
  return createCard("Notes", createPager("the notes", sorted, NOTES_PER_PAGE, renderPage).node);
}

export function renderAssumptions({ assumptions }) {
  const renderGroup = (status, title) => {
    const items = assumptions
      .filter((assumption) => assumption.status === status)
      .map((assumption) => createElement("li", renderText(assumption.statement)));
    return items.length && [createElement("h4", title), createElement("ul", items)];
  };
  return createCard(
    "Assumptions",
    renderGroup("trusted", "Taken on trust: make sure that these hold"),
    renderGroup("checked", "Checked on the sample"),
  );
}

export function renderPenalties(reply, rows, { leadingColumns, trailingColumns }) {
  const createTermColumn = (title, name) =>
    rows[0].terms[name] !== null && {
      title,
      renderCell: (row) => formatSignificant(row.terms[name], "halfEven", 4),
    };
  const { upper, lower, comparisons } = reply.budget;
  const describeAlternative = (value, text) =>
    value !== null && ` ${text}, it would be ${formatUpperBound(value)}.`;
  return createCard(
    "Penalties",
    renderPagedTable("the penalties", rows, [
      ...leadingColumns,
      { title: "Penalty", renderCell: (row) => formatUpperBound(row.penalty) },
      ...trailingColumns,
      reply.oracle_bound !== null && {
        title: "Oracle bound if best",
        renderCell: (row) => formatUpperBound(row.oracle_bound),
      },
      createTermColumn(createElement("code", "delta_share"), "delta_share"),
      createTermColumn(createElement("code", "log_term"), "log_term"),
      createTermColumn(createElement("code", "level"), "level"),
      createTermColumn(createElement("code", "c"), "c"),
    ]),
    createHint(
      renderText(`The penalty of \`${reply.method}\` is ${reply.penalty_formula}. `),
      reply.score && "A loss is the top of the range less a score. ",
      `The range is ${reply.range.low} to ${reply.range.high}, and n is ${formatInteger(reply.n)}. `,
      `Of the chance of failure, ${formatSignificant(upper)} goes to upper limits on the loss, `,
      `${formatSignificant(lower)} to lower limits and ${formatSignificant(comparisons)} to comparisons.`,
    ),
    reply.oracle_bound !== null &&
      createHint(
        "An oracle bound limits how far the selected candidate is behind, if that row is the true ",
        `best. Nobody knows which is, so only the largest is promised: ${formatUpperBound(reply.oracle_bound)}.`,
        describeAlternative(reply.unpenalized_oracle_bound, "For comparison only: with no penalty"),
        describeAlternative(reply.nominal_oracle_bound, "With no copies merged"),
      ),
  );
}

export function renderDuplicates(groups) {
  const merged = groups.filter((group) => group.aliases.length);
  if (!merged.length) return null;
  return createCard(
    "Duplicate groups",
    createHint("The dictionary says that these labels are copies, so each group counts once."),
    renderPagedTable("the duplicate groups", merged, [
      createNameColumn("Candidate"),
      { title: "Its copies", isText: true, renderCell: (group) => renderNames(group.aliases) },
      merged[0].evidence && {
        title: "Evidence",
        isText: true,
        renderCell: (group) => group.evidence.join(", "),
      },
    ]),
  );
}

export function renderFamilies({ families }) {
  if (!families.length) return null;
  const createBoundColumn = (title, name) =>
    families[0][name] !== null && { title, renderCell: (family) => formatUpperBound(family[name]) };
  return createCard(
    "Families",
    renderPagedTable("the families", families, [
      createNameColumn("Family"),
      { title: "Labels", renderCell: (family) => formatInteger(family.nominal_size) },
      {
        title: "Different candidates",
        renderCell: (family) => formatInteger(family.effective_size),
      },
      createBoundColumn("Penalty", "penalty"),
      createBoundColumn("Oracle bound if it holds the best", "oracle_bound"),
    ]),
    families[0].oracle_bound !== null &&
      createHint(
        "A family's oracle bound is no guarantee, even for the selected candidate's family.",
      ),
  );
}

/** `inputs` is a list of `[name, texts]`: the files, then the options. */
export function renderInputs(inputs) {
  if (!inputs.length) return null;
  const splitLongText = (text) => (text.length > MAX_INPUT_LENGTH ? text.split(/, ?/) : text);
  const renderItem = ([name, texts]) =>
    createElement(
      "li",
      createElement("code", name),
      ": ",
      renderNames(texts.flatMap(splitLongText)),
    );
  return createCard("Inputs", createElement("ul", inputs.map(renderItem)));
}

export function renderReading({ reading }) {
  if (!reading) return null;
  const source = reading.files ? formatCount(reading.files, `${reading.format} file`) : "A frame";
  const labels = reading.columns.filter((column) => column.role === "label");
  const renderColumns = (title, names) =>
    names.length && createElement("li", title, renderNames(names));
  return createCard(
    "How the data was read",
    createElement(
      "ul",
      createElement("li", `${source}: ${SHAPE_LABELS[reading.shape] ?? reading.shape}.`),
      reading.shape !== "leaderboard" &&
        createElement(
          "li",
          `${formatCount(reading.rows, "row")} gave ${formatCount(reading.examples, "example")}`,
          reading.id_column === null
            ? "."
            : [", identified by ", renderName(reading.id_column), "."],
        ),
      renderColumns("Candidates are named by ", reading.name_columns),
      renderColumns(
        "Values are from ",
        reading.value_column === null ? [] : [reading.value_column],
      ),
      renderColumns(
        "True labels are from ",
        labels.map((column) => column.name),
      ),
      renderColumns("Left out: ", reading.ignored_columns),
      reading.remarks.map((remark) => createElement("li", renderText(remark))),
    ),
  );
}

/** `text` is the raw reply, because parsing it rounds large integers. */
export function renderDownload(question, text, version, ...extraContent) {
  const downloadReply = () => saveFile(`riskbound-${question}.json`, text, "application/json");
  return createCard(
    "The full reply",
    createHint(
      `From riskbound ${version}. Bounds on this page are rounded outward; the JSON has every digit.`,
    ),
    createButton("Download JSON", downloadReply),
    extraContent,
  );
}
