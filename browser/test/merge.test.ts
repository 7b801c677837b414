import assert from "node:assert/strict";
import { test } from "node:test";
import vectors from "../../tests/data/wallet_vectors.json";
import { at } from "../src/errors.ts";
import { merged } from "../src/wallet/merge.ts";
import { budgetLeft, stateShape } from "../src/wallet/state.ts";

const holder = at(vectors.holders, 0);
const { format: _format, version: _version, ...credential } = JSON.parse(holder.credential);
const { issuer, commitment } = credential;
const schema_hash = `0x${"0".repeat(64)}`;
const holding = { issuer, secret: holder.secret, code_hash: "", schema_hash, credential };

function entry(scope: number, epsilon: string) {
  const charges = [{ word: "1", epsilon }];
  return { scope, contract: vectors.contract, survey: scope, issuer, commitment, charges };
}

test("whichever copy is the backup, no charge or credential is lost and no limit is raised", () => {
  const one = stateShape.parse({ holdings: [holding], ledger: [entry(1, "0E-9"), entry(2, "2")] });
  const other = stateShape.parse({
    budget: "10",
    holdings: [{ ...holding, credential: null }],
    ledger: [entry(1, "1.5"), entry(3, "0.25")],
  });
  for (const both of [merged(one, other), merged(other, one)]) {
    assert.equal(budgetLeft(both, issuer).toString(), "6.25");
    assert.deepEqual(both.holdings, one.holdings);
  }
});

test("two credentials for one secret, or for one survey, are refused", () => {
  const own = stateShape.parse({ holdings: [holding], ledger: [entry(1, "1")] });
  const clashes = [
    { holdings: [{ ...holding, credential: { ...credential, salt: "1" } }] },
    { ledger: [{ ...entry(1, "1"), commitment: "1" }] },
  ];
  for (const clash of clashes) {
    assert.throws(() => merged(own, stateShape.parse(clash)), { code: "duplicate-credential" });
  }
});
