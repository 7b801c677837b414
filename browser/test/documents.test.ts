import assert from "node:assert/strict";
import { test } from "node:test";
import * as z from "zod/mini";
import credential from "../../tests/formats/v1/credential.json";
import request from "../../tests/formats/v1/request.json";
import response from "../../tests/formats/v1/response.json";
import wallet from "../../tests/formats/v1/wallet-decrypted.json";
import response2 from "../../tests/formats/v2/response.json";
import { type Format, formatOf, readDocument, writeDocument } from "../src/protocol/documents.ts";
import { RESPONSE, responseFile } from "../src/protocol/encoding/response.ts";
import { CREDENTIAL, REQUEST } from "../src/protocol/identity/credential.ts";
import { STATE, stateFile } from "../src/wallet/records/state.ts";

function rewritten<T>(format: Format<T>, document: object): unknown {
  return JSON.parse(writeDocument(format, readDocument(format, JSON.stringify(document))));
}

test("a released document is written again as it was", () => {
  assert.deepEqual(rewritten(CREDENTIAL, credential), credential);
  assert.deepEqual(rewritten(REQUEST, request), request);
  // Python keeps a decimal's trailing zeros, so a wallet is compared by its values.
  const again = stateFile(readDocument(STATE, JSON.stringify(wallet)));
  assert.equal(JSON.parse(again).version, 2);
  assert.deepEqual(readDocument(STATE, again), readDocument(STATE, JSON.stringify(wallet)));
});

test("a response is a file of its survey's protocol, and of no other", () => {
  for (const file of [response, response2]) {
    const [read, other] = [readDocument(RESPONSE, JSON.stringify(file)), 3 - file.version];
    assert.deepEqual(JSON.parse(responseFile(read, { protocol: file.version })), file);
    assert.throws(() => responseFile(read, { protocol: other }), RangeError);
    const mislabelled = JSON.stringify({ ...file, version: other });
    assert.throws(() => readDocument(RESPONSE, mislabelled), { code: "damaged-file" });
  }
});

test("each document is read in its own version, and written in the newest", () => {
  const one = z.strictObject({ old: z.string() });
  const format = formatOf<{ old: string }>(
    "note",
    one,
    z.extend(one, { added: z.optional(z.string()) }),
  );
  const [first, second] = [{ old: "a" }, { old: "a", added: "b" }];
  const tagged = (version: number, fields: object) => ({ format: "vdp-note", version, ...fields });

  assert.deepEqual(rewritten(format, tagged(1, first)), tagged(2, first));
  assert.deepEqual(rewritten(format, tagged(2, second)), tagged(2, second));
  assert.throws(() => rewritten(format, tagged(1, second)), { code: "damaged-file" });
  assert.throws(() => rewritten(format, tagged(3, first)), { code: "newer-format" });
  assert.throws(() => writeDocument(format, { old: 1 as never }), RangeError);
});
