// The report's entry point.

import { DATA } from "./data.js";
import { expandListsOnPrint } from "./views/lists.js";
import { showResult } from "./views/result.js";

showResult(DATA.question, DATA.reply, DATA.inputs);
expandListsOnPrint();
