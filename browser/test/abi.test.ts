import assert from "node:assert/strict";
import { test } from "node:test";
import batchVerifier from "../../vdp_chain/artifacts/v1/contracts/BatchVerifier.json";
import registry from "../../vdp_chain/artifacts/v1/contracts/IssuerRegistry.json";
import surveys from "../../vdp_chain/artifacts/v1/contracts/Surveys.json";
import batchVerifier2 from "../../vdp_chain/artifacts/v2/contracts/QuestionnaireBatchVerifier.json";
import surveys2 from "../../vdp_chain/artifacts/v2/contracts/Questionnaires.json";
import batchVerifier3 from "../../vdp_chain/artifacts/v3/contracts/SealedBatchVerifier.json";
import surveys3 from "../../vdp_chain/artifacts/v3/contracts/SealedSurveys.json";
import { REGISTRY } from "../src/chain/abi.ts";
import { VERSIONS } from "../src/chain/versions.ts";

/** Without what only one of the two spellings states. */
function essence(entry: unknown): unknown {
  const stated = (key: string, value: unknown) =>
    key === "internalType" || value === false || value === "" ? undefined : value;
  return JSON.parse(JSON.stringify(entry ?? null, stated));
}

test("the wallet's functions and events are those of the packaged contracts", () => {
  const pairs = [
    [REGISTRY, registry.abi],
    [VERSIONS[1].layout.surveys, surveys.abi],
    [VERSIONS[1].layout.batchVerifier, batchVerifier.abi],
    [VERSIONS[2].layout.surveys, surveys2.abi],
    [VERSIONS[2].layout.batchVerifier, batchVerifier2.abi],
    [VERSIONS[3].layout.surveys, surveys3.abi],
    [VERSIONS[3].layout.batchVerifier, batchVerifier3.abi],
  ] as const;
  for (const [used, packaged] of pairs) {
    for (const entry of used) {
      assert.ok("name" in entry);
      const same = packaged.find((each) => "name" in each && each.name === entry.name);
      assert.deepEqual(essence(entry), essence(same));
    }
  }
});
