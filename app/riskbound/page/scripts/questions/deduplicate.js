// The deduplicate question: groups of duplicate candidates.

import { createCard } from "../dom.js";
import { formatCount, formatSignificant } from "../numbers.js";
import { renderAnswer } from "../views/answer.js";
import { renderDuplicates, renderFamilies, renderNotes } from "../views/cards.js";
import { createNameColumn, renderNames, renderPagedTable } from "../views/lists.js";

export const deduplicate = {
  title: "Which ones are copies?",
  description:
    "A dictionary says which candidates are copies of each other. See how many different ones " +
    "there are, and with results, which others agree on every example.",
  submitLabel: "Deduplicate",
  filesLabel: "Results",
  filesAreOptional: true,
  examples: { predictions: { metric: "accuracy" } },
  renderView,
};

function renderView(reply) {
  const { groups } = reply;
  const formatRisk = ({ risk }) => risk !== null && formatSignificant(risk, "halfEven", 4);
  return [
    renderAnswer(reply, {
      overline: `From ${formatCount(reply.nominal_size, "label")}`,
      headline: formatCount(reply.effective_size, "different candidate"),
      hasGuarantee: false,
    }),
    renderNotes(reply),
    renderDuplicates(groups),
    renderFamilies(reply),
    createCard(
      "Different candidates",
      renderPagedTable("the candidates", groups, [
        createNameColumn("Candidate"),
        reply.families.length && {
          title: "Families",
          isText: true,
          renderCell: (row) => renderNames(row.families),
        },
        { title: "Weight", renderCell: (row) => formatSignificant(row.weight) },
        groups.some(formatRisk) && { title: "Risk from its outcomes", renderCell: formatRisk },
      ]),
    ),
  ];
}
