// Renders a reply: the question's view, followed by the cards common to all questions.

import { getElement, renderText, setChildren } from "../dom.js";
import * as QUESTIONS from "../questions/index.js";
import { renderAnswer } from "./answer.js";
import {
  renderAssumptions,
  renderDownload,
  renderInputs,
  renderNotes,
  renderReading,
} from "./cards.js";

/** `text` is the reply's JSON. `extraContent` follows the download button. */
export function showResult(question, text, inputs, ...extraContent) {
  const reply = JSON.parse(text);
  setChildren(
    getElement("result"),
    Object.keys(reply.left_out).length
      ? renderTruncatedReply(reply)
      : QUESTIONS[question].renderView(reply),
    renderInputs(inputs),
    renderReading(reply),
    renderDownload(question, text, reply.version, extraContent),
  );
}

/** Omits counts and plots, which would be misleading for a truncated candidate list. */
function renderTruncatedReply(reply) {
  return [
    renderAnswer(reply, {
      overline: "A shortened reply",
      headline: "The answer in words",
      warnings: [renderText("For plots and tables, ask without `first_candidates`.")],
      hasGuarantee: false,
    }),
    renderNotes(reply),
    reply.assumptions && renderAssumptions(reply),
  ];
}
