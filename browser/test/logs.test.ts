import assert from "node:assert/strict";
import { test } from "node:test";
import { LogReader } from "../src/chain/logs.ts";
import { type Node, NodeRefused } from "../src/chain/node.ts";

/** How many requests a million blocks take, if the provider refuses those that `refusal` words. */
async function requestsFor(refusal: (first: number, last: number) => string | null) {
  let requests = 0;
  const request = async (_shape: unknown, _method: string, query: Record<string, string>) => {
    requests++;
    const reason = refusal(Number(query.fromBlock), Number(query.toBlock));
    if (reason) throw new NodeRefused("a host", reason);
    return [];
  };
  const reader = new LogReader({ request } as unknown as Node);
  for (let last = 1_000_000; last > 0; ) {
    last = (await reader.page({ addresses: [], events: [] }, 1, last)).first - 1;
  }
  return requests;
}

test("the range widens again after one refusal", async () => {
  let refusals = 1;
  assert.ok((await requestsFor(() => (refusals-- > 0 ? "internal error" : null))) < 30);
});

test("the range widens again after a crowded stretch", async () => {
  const isCrowded = (first: number, last: number) => last > 999_950 && last - first >= 5;
  const reason = "query returned more than 10000 results";
  assert.ok((await requestsFor((...range) => (isCrowded(...range) ? reason : null))) < 70);
});

test("a limit that the provider states is kept to", async () => {
  const reason = "eth_getLogs is limited to a 2,000 range";
  assert.equal(await requestsFor((first, last) => (last - first >= 2000 ? reason : null)), 501);
});
