// Parses user input into JSON text. Ambiguous input is rejected, never guessed.

const MINUS_SIGNS = /[\u2010-\u2013\u2212\ufe63\uff0d]/g;
const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED_NUMBER =
  /^(?<integer>[+-]?[1-9]\d{0,2}(?<separator>[.,\s'’_])\d{3}(?:\k<separator>\d{3})*)(?<fraction>(?!\k<separator>)[.,]\d+)?$/;
const AMBIGUOUS_NUMBER = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
// A comma between two digits belongs to the number. Any other comma ends the entry.
const ENTRY =
  /(?:"(?<quoted>(?:[^"]|"")+)"|(?<bare>[^:=,;"\n]+?))\s*[:=](?<number>[^:=;\n]*?)(?:[;\n]|,(?!\d)|$)\s*/gy;
const GRID = /^(\S+)\s+to\s+(\S+)\s+by\s+(\S+)$|^(\S+):(\S+):(\S+)$/i;
const MIN_STEP = 0.0001;

export class ParseError extends Error {}

/** `type` and `maximum` come from a JSON schema, and may resolve an ambiguous separator. */
export function toNumberJson(input, { type, maximum = Infinity } = {}) {
  const text = input.trim().replace(MINUS_SIGNS, "-");
  const { integer, separator, fraction = "" } = text.match(GROUPED_NUMBER)?.groups ?? {};
  const asGrouped = integer && integer.replaceAll(separator, "") + fraction.replace(",", ".");
  const asDecimal = text.replace(",", ".");
  let normalized = asGrouped ?? asDecimal;
  if (AMBIGUOUS_NUMBER.test(text)) {
    if (Number(asGrouped) > maximum) normalized = asDecimal;
    else if (type !== "integer" || separator === ".")
      throw buildAmbiguityError(text, asGrouped, asDecimal);
  }
  // BigInt preserves every digit of a size such as 2^2000.
  if (/^\d+$/.test(normalized)) return BigInt(normalized).toString();
  if (PLAIN_NUMBER.test(normalized) && Number.isFinite(Number(normalized)))
    return String(Number(normalized));
  throw new ParseError(`'${text}' is not a number. Write one such as 2000 or 0.05.`);
}

/** Formats `number` unambiguously: 1.234 becomes 1.2340. */
export function toInputText(number) {
  return AMBIGUOUS_NUMBER.test(number) ? `${number}0` : String(number);
}

function buildAmbiguityError(text, asGrouped, asDecimal) {
  const unambiguous = toInputText(Number(asDecimal));
  return new ParseError(`'${text}' could mean two numbers. Write ${asGrouped} or ${unambiguous}.`);
}

/** Parses "small: 2, large: 128", on one line or several, or two tab-separated columns. */
export function toNamedNumbersJson(input, schema) {
  const text = input.replace(/^(.+)\t(.*)$/gm, toEntry).trim();
  const entries = [...text.matchAll(ENTRY)];
  const remainder = text.slice(entries.map(([entry]) => entry).join("").length);
  if (remainder) {
    throw new ParseError(
      `'${splitLines(remainder)[0]}' is not one name, a colon and a number. Give each a line of its ` +
        "own, and put a name that holds punctuation in double quotes.",
    );
  }
  const parseEntry = ({ groups }) => {
    const name = groups.quoted?.replaceAll('""', '"') ?? groups.bare;
    if (!groups.number.trim()) throw new ParseError(`'${name}' has no number. Give it one.`);
    return [name, toNumberJson(groups.number, schema)];
  };
  return toObjectJson(entries.map(parseEntry));
}

function toEntry(line, name, number) {
  return /[:=]\s*$/.test(name) || !name.trim() ? line : `${quoteName(name.trim())}: ${number}`;
}

/** Quotes `name` where `toNamedNumbersJson` requires it. */
export function quoteName(name) {
  return /[:=,;"\n]|^\s|\s$/.test(name) ? `"${name.replaceAll('"', '""')}"` : name;
}

/** Parses "0.3 0.5", "0.3, 0.5", "0.1 to 0.9 by 0.05", or the command line's "0.1:0.9:0.05". */
export function parseThresholds(input) {
  const parseNumber = (text) => Number(toNumberJson(text, { maximum: 1 }));
  const grid = input.trim().match(GRID)?.slice(1).filter(Boolean).map(parseNumber);
  if (!grid) {
    // If the input has no period, a comma between digits is a decimal separator.
    const delimiter = input.includes(".") ? /[\s;,]+/ : /,?[\s;]+/;
    return input.split(delimiter).filter(Boolean).map(parseNumber);
  }
  const [first, last, step] = grid;
  if (!(step >= MIN_STEP && 0 <= first && first <= last && last <= 1)) {
    throw new ParseError(`Go up within 0 to 1, in steps of ${MIN_STEP} or more.`);
  }
  // Rounds, so that the third value of "0.1 to 0.9 by 0.1" is exactly 0.3.
  const roundThreshold = (value) => Number(value.toFixed(12));
  const length = Math.floor(Number(((last - first) / step).toFixed(9))) + 1;
  return Array.from({ length }, (_, index) => roundThreshold(first + index * step));
}

/** An empty endpoint is omitted, and so keeps its default. */
export function toRangeJson(low, high) {
  const endpoints = Object.entries({ low, high }).filter(([, text]) => text.trim());
  return toObjectJson(endpoints.map(([endpoint, text]) => [endpoint, toNumberJson(text)]));
}

export function splitLines(text) {
  return text.split("\n").filter((line) => line.trim());
}

/** `pairs` is a list of `[name, json]`. */
export function toObjectJson(pairs) {
  return `{${pairs.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(",")}}`;
}
