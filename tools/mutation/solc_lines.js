// solc as a filter: a line of standard JSON in, a line out. Loading the compiler and warming it up
// take longer than compiling, so one process serves a whole mutation run.
"use strict";
const fs = require("node:fs");
const readline = require("node:readline");
const solc = require("solc");

const readImport = (path) => ({ contents: fs.readFileSync(path, "utf8") });

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  process.stdout.write(`${solc.compile(line, { import: readImport })}\n`);
});
