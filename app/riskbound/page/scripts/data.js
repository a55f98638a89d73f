// The JSON that `build_document` embeds in the page or the report.

import { getElement } from "./dom.js";

export const DATA = JSON.parse(getElement("data").textContent);
