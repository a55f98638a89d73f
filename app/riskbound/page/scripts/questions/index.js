// The page's questions, each exported under the name of its route.
//
// A question has a `title` for the menu, a `description`, a `submitLabel`, and `renderView`, which
// maps a reply to cards. If it accepts files it has a `filesLabel`, and may set `filesAreOptional`.
// Other optional members:
//
//   isPartial       whether its results arrive in batches
//   optionLabels    overrides of an option's title or help text
//   prerequisites   maps an option to another that must be set before it is shown
//   getNextOptions  maps a reply to the options that the next request requires
//   examples        maps an input type to the options for its example table

export { select } from "./select.js";
export { compare } from "./compare.js";
export { certify } from "./certify.js";
export { race } from "./race.js";
export { plan } from "./plan.js";
export { bounds } from "./bounds.js";
export { deduplicate } from "./deduplicate.js";
