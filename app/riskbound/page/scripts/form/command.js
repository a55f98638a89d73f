// Renders the curl command with a copy button.

import { createButton, createElement, createHint } from "../dom.js";

export function renderCommand(command, sendsFiles) {
  const code = createElement(
    "pre",
    { tabindex: 0, role: "group", "aria-label": "curl command" },
    command,
  );
  const statusText = createElement("span.hint", { role: "status" });
  const copyCommand = async () => {
    try {
      await navigator.clipboard.writeText(command);
      statusText.textContent = "Copied.";
    } catch {
      // `navigator.clipboard` is undefined outside a secure context.
      getSelection().selectAllChildren(code);
      statusText.textContent = document.execCommand("copy") ? "Copied." : "Selected: now copy it.";
    }
  };
  return [
    createElement("h4", "The same with curl"),
    sendsFiles && createHint("Run it in the folder that holds what you chose."),
    code,
    createElement("p", createButton("Copy the command", copyCommand), " ", statusText),
  ];
}
