/** Python's tests run the same cases. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { cases, shorter } from "../../tests/data/extension_cases.json";
import { readSchema } from "../src/protocol/identity/schema.ts";
import { isExtension } from "../src/protocol/identity/succession.ts";

type Attributes = Record<string, object | undefined>;

function schemaOf(attributes: Attributes) {
  return readSchema(JSON.stringify({ version: 1, name: "Staff", attributes }));
}

test("a longer schema keeps the meaning of every code", () => {
  for (const each of cases) {
    const changes: Attributes = each.change ?? {};
    const kept = Object.entries(shorter)
      .filter(([name]) => name !== each.drop)
      .map(([name, attribute]) => [name, { ...attribute, ...changes[name] }]);
    const longer = schemaOf({ ...Object.fromEntries(kept), ...each.add });
    assert.equal(isExtension(schemaOf(shorter), longer), each.cause === null, JSON.stringify(each));
  }
});
