import assert from "node:assert/strict";
import { test } from "node:test";
import cases from "../../tests/data/provider_errors.json";
import {
  failureIn,
  meansMissingHistory,
  statedSpan,
  suggestedSpan,
} from "../src/chain/provider_errors.ts";

for (const { what, status, body, kind, stated_span, suggested_span, is_pruned } of cases) {
  test(`a provider's error: ${what}`, () => {
    const failure = failureIn({
      status,
      text: typeof body === "string" ? body : JSON.stringify(body),
    });
    const reason = failure?.reason ?? "";
    assert.deepEqual(
      [failure?.kind ?? null, statedSpan(reason), suggestedSpan(reason)],
      [kind, stated_span ?? null, suggested_span ?? null],
    );
    assert.equal(meansMissingHistory("eth_getLogs", reason), is_pruned ?? false);
    assert.ok(!meansMissingHistory("eth_getTransactionCount", reason));
  });
}
