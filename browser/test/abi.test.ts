import assert from "node:assert/strict";
import { test } from "node:test";
import batchVerifier from "../../vdp_chain/artifacts/v1/contracts/BatchVerifier.json";
import registry from "../../vdp_chain/artifacts/v1/contracts/IssuerRegistry.json";
import surveys from "../../vdp_chain/artifacts/v1/contracts/Surveys.json";
import { BATCH_VERIFIER, REGISTRY, SURVEYS } from "../src/chain/abi.ts";

/** Without what only one of the two spellings states. */
function essence(entry: unknown): unknown {
  const stated = (key: string, value: unknown) =>
    key === "internalType" || value === false || value === "" ? undefined : value;
  return JSON.parse(JSON.stringify(entry ?? null, stated));
}

test("the wallet's functions and events are those of the packaged contracts", () => {
  const pairs = [
    [REGISTRY, registry.abi],
    [SURVEYS, surveys.abi],
    [BATCH_VERIFIER, batchVerifier.abi],
  ] as const;
  for (const [used, packaged] of pairs) {
    for (const entry of used) {
      const same = packaged.find((each) => "name" in each && each.name === entry.name);
      assert.deepEqual(essence(entry), essence(same));
    }
  }
});
