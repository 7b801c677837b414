import assert from "node:assert/strict";
import { test } from "node:test";
import cases from "../../tests/data/schema_cases.json";
import { unlessMalformed } from "../src/errors.ts";
import { readSchema, readValue } from "../src/protocol/identity/schema.ts";

test("a schema is accepted exactly where Python accepts it", () => {
  for (const { what, schema, is_sound } of cases.schemas) {
    const read = () => readSchema(JSON.stringify(schema));
    if (is_sound) assert.equal(read().attributes[0]?.name, "a", what);
    else assert.throws(read, { code: "damaged-file" }, what);
  }
});

test("a date's code must be a day of the calendar", () => {
  const born = { name: "born", type: "date", optional: false } as const;
  for (const { code, date } of cases.dates) {
    assert.equal(
      unlessMalformed(() => readValue(born, code)),
      date,
    );
  }
});
