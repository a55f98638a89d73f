// Column roles, and the options that assign them.

export const ROLE_LABELS = {
  id: "Example id",
  task: "Task",
  label: "True label",
  candidate: "A candidate",
  name: "Candidate name",
  value: "Values",
  example: "An example",
  repeat: "Run's number",
  ignored: "Left out",
};

const OPTION_BY_ROLE = {
  id: "id_column",
  task: "task_column",
  label: "label_column",
  value: "value_column",
  name: "name_columns",
  candidate: "candidate_columns",
  ignored: "ignore_columns",
};
// The options that conflict with each role.
const CONFLICTING_OPTIONS = {
  id: ["no_id_column"],
  value: ["candidate_columns"],
  name: ["candidate_columns"],
  candidate: ["name_columns", "value_column"],
};
export const ROLE_OPTIONS = Object.values(OPTION_BY_ROLE);

export function getAllowedRoles({ name, role }, { inputType, preview, fieldValues }) {
  let roles = [
    "id",
    "task",
    inputType === "predictions" && "label",
    "candidate",
    "name",
    "value",
    "ignored",
  ];
  if (inputType === "means") roles = ["name", "value", "ignored"];
  else if (fieldValues.transposed?.[0] === "true") roles = ["name", "example", "ignored"];
  if (preview.are_logs) roles = preview.metrics.includes(name) ? ["value", "ignored"] : [];
  return Object.keys(ROLE_LABELS).filter((other) => other === role || roles.includes(other));
}

/** Returns a copy of `fieldValues` in which `column` has `role`. */
export function assignRole(column, role, { preview, fieldValues }) {
  const updated = { ...fieldValues };
  for (const option of [...ROLE_OPTIONS, ...(preview.are_logs ? ["metric"] : [])]) {
    updated[option] = (updated[option] ?? []).filter((name) => name !== column);
  }
  if (preview.are_logs)
    return role === "value" ? { ...updated, metric: [column], value_column: [] } : updated;
  for (const option of CONFLICTING_OPTIONS[role] ?? []) updated[option] = [];
  const option = OPTION_BY_ROLE[role];
  // These options list every column of their role, so columns with that inferred role are added.
  const otherColumns = ["name", "candidate"].includes(role)
    ? preview.columns.filter((other) => other.role === role).map((other) => other.name)
    : role === "ignored"
      ? updated[option]
      : [];
  return option ? { ...updated, [option]: [...otherColumns, column] } : updated;
}
