// Number formatting. Bounds are rounded outward, so that the displayed bounds remain valid.

const MAX_DECIMALS = 9;
const DOUBLE_DIGITS = 17;
const formatters = new Map();

function formatNumber(value, options) {
  const key = JSON.stringify(options);
  if (!formatters.has(key)) {
    formatters.set(key, new Intl.NumberFormat("en-US", { signDisplay: "negative", ...options }));
  }
  // As a string, 0.1 is rounded as the reply's decimal, not as the nearest double.
  return formatters.get(key).format(String(value));
}

export function getExponent(value) {
  return Number(value.toExponential().split("e")[1]);
}

/** The number of decimals that gives `magnitude` three significant digits, as in the summaries. */
export function getDecimals(magnitude) {
  return magnitude ? Math.max(0, 2 - getExponent(magnitude)) : 0;
}

export function formatFixed(value, decimals, roundingMode = "halfEven") {
  if (decimals > MAX_DECIMALS) {
    const digits = decimals + getExponent(value) + 1;
    return formatSignificant(value, roundingMode, Math.max(1, Math.min(DOUBLE_DIGITS, digits)));
  }
  return formatNumber(value, {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    roundingMode,
  });
}

export function formatUpperBound(value) {
  return formatFixed(value, getDecimals(value), "ceil");
}

export function formatInterval({ lower, upper }, decimals) {
  return `${formatFixed(lower, decimals, "floor")} to ${formatFixed(upper, decimals, "ceil")}`;
}

export function formatSignificant(value, roundingMode = "halfEven", digits = 3) {
  const notation = value && Math.abs(value) < 1e-4 ? "scientific" : "standard";
  return formatNumber(value, {
    maximumSignificantDigits: digits,
    notation,
    roundingMode,
  }).toLowerCase();
}

/** Formats `delta` = 0.05 as "95". */
export function formatConfidence(delta) {
  // `toFixed` keeps floating-point error from putting 100 − 0.1 below 99.9.
  return formatNumber((100 - 100 * delta).toFixed(12), {
    maximumFractionDigits: 7,
    roundingMode: "floor",
  });
}

export function formatInteger(number) {
  // Sizes such as 2^2000 are exact in the reply's JSON, but overflow a double.
  if (!Number.isFinite(number)) return "over 1e308";
  return Number.isSafeInteger(number) ? formatFixed(number, 0) : `about ${number.toExponential(2)}`;
}

export function formatCount(number, noun) {
  return `${formatInteger(number)} ${noun}${number === 1 ? "" : "s"}`;
}
