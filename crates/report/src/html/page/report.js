// Starts the report, whose data are in the file.

import { jobScreen, keepDrawn, show } from "./frame.js";

const embedded = JSON.parse(document.getElementById("data")?.textContent ?? "");
keepDrawn(() => show(jobScreen(embedded)));
