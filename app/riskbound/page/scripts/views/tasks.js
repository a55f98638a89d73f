// Each candidate's mean on each task.

import { createCard, createHint, renderName } from "../dom.js";
import { formatCount, formatFixed } from "../numbers.js";
import { createNameColumn, renderWideTable } from "./lists.js";

export function renderTaskMeans({ rows, meanLabel, decimals }) {
  const tasks = Object.keys(rows[0].task_means ?? {});
  if (tasks.length < 2) return null;
  const createColumn = (task) => ({
    name: task,
    title: renderName(task),
    renderCell: (row) => formatFixed(row.task_means[task], decimals),
  });
  return createCard(
    "By task",
    createHint(
      `The ${meanLabel} on each of ${formatCount(tasks.length, "task")}. These carry no guarantee.`,
    ),
    renderWideTable("the tasks", rows, [createNameColumn("Candidate")], tasks.map(createColumn)),
  );
}
