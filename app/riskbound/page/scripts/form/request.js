// Builds a request, both for `fetch` and as the equivalent curl command.

import { getServiceUrl } from "./service.js";
import { toObjectJson } from "./parsing.js";

const JSON_TYPE = "application/json";

export async function buildRequest({ route, dataKind, uploads, dictionary, options, hasKey }) {
  const url = getServiceUrl(`v1/${route}`);
  const curlLines = [`curl ${quoteForShell(url)}`];
  if (hasKey) curlLines.push('-H "Authorization: Bearer $RISKBOUND_API_KEY"');

  if (!uploads.length) {
    const dictionaryEntries = dictionary ? [["dictionary", await dictionary.file.text()]] : [];
    const body = toObjectJson([...options, ...dictionaryEntries]);
    curlLines.push(`-H 'Content-Type: ${JSON_TYPE}' --data-binary @-`);
    // printf is a shell builtin, so the argument length limit does not apply.
    const command = `printf %s ${quoteForShell(body.replace(/[\r\n]\s*/g, " "))} |\n${joinShellLines(curlLines)}`;
    return { url, body, headers: { "Content-Type": JSON_TYPE }, command };
  }

  const body = new FormData();
  const parts = uploads.map((upload) => [dataKind, upload]);
  if (dictionary) parts.push(["dictionary", dictionary]);
  for (const [part, { path, file }] of parts) {
    body.append(part, file, path);
    curlLines.push(`-F ${quoteForShell(`${part}=@${formatCurlFile(path)}`)}`);
  }
  if (options.length) {
    body.append("options", toObjectJson(options));
    curlLines.push(`--form-string ${quoteForShell(`options=${toObjectJson(options)}`)}`);
  }
  return { url, body, command: joinShellLines(curlLines) };
}

function joinShellLines(lines) {
  return lines.join(" \\\n  ");
}

/** In an unquoted path, curl reads , and ; as separators and - as stdin, and drops directories. */
function formatCurlFile(path) {
  if (/^\w[\w.-]*$/.test(path)) return path;
  const escaped = path.replace(/["\\]/g, "\\$&");
  return `"./${escaped}";filename="${escaped}"`;
}

/** Escapes control characters, which a terminal would interpret when they are pasted. */
function quoteForShell(text) {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  const escapeControl = (character) =>
    `'$'\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}''`;
  // eslint-disable-next-line no-control-regex
  return `'${text.replaceAll("'", "'\\''").replace(/[\0-\x1f\x7f]/g, escapeControl)}'`;
}
