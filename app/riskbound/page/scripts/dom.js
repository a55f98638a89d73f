// DOM helpers. All elements are created here, and strings only ever become text nodes.

const SVG_TAGS = new Set(["svg", "path", "rect"]);
// Quoted names match first, so that backticks inside them are preserved.
const NAME_OR_CODE = /((?<!\w)'(?:[^'\\]|\\.)*'|(?<!\w)"(?:[^"\\]|\\.)*")|`([^`]+)`/g;

/**
 * `selector` is a tag with optional classes, as in "p.hint". A plain object before the children
 * holds the attributes and event listeners. Falsy children are omitted.
 */
export function createElement(selector, ...children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  return setChildren(node, ...children);
}

export function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function getElement(id) {
  return document.getElementById(id);
}

export function createButton(label, click, attributes = {}) {
  return createElement("button", { type: "button", click, ...attributes }, label);
}

export function createLinkButton(label, click, attributes = {}) {
  return createButton(label, click, { class: "link", ...attributes });
}

export function createRemoveButton(name, click) {
  return createLinkButton("Remove", click, { "aria-label": `Remove ${name}` });
}

/** A user-supplied name, isolated so that it cannot change the surrounding text direction. */
export function renderName(name) {
  return createElement("bdi.name", name);
}

/** Renders a message from the service, with backtick spans as `<code>`. */
export function renderText(text) {
  const parts = text.split(NAME_OR_CODE);
  return parts.map((part, index) => (part && index % 3 === 2 ? createElement("code", part) : part));
}

export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function saveFile(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  createElement("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function createHint(...children) {
  return createElement("p.hint", ...children);
}

export function createCard(title, ...children) {
  return createElement(
    "section.card",
    { "aria-label": title },
    createElement("h3", title),
    ...children,
  );
}
