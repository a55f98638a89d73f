// The data kind, such as `mean_scores`, encodes the input type and the direction.

/** Returns "" while `direction` is unset. */
export function formatDataKind({ inputType, direction }) {
  if (inputType === "predictions") return inputType;
  return direction && `${inputType === "means" ? "mean_" : ""}${direction}`;
}

export function parseDataKind(dataKind) {
  if (dataKind === "predictions") return { inputType: dataKind, direction: "" };
  return {
    inputType: dataKind.startsWith("mean_") ? "means" : "results",
    direction: dataKind.replace("mean_", ""),
  };
}
