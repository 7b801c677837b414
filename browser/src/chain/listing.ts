/** An issuer's surveys in brief, and how each protocol's contract vouches for lists. */

import { concat, type Hex, keccak256, pad, slice } from "viem";
import type { Ask } from "./history/history.ts";
import type { Block } from "./node.ts";
import type { Issuer } from "./registry.ts";

const AT_ONCE = 6;
const DIGEST_BYTES = 24;
export const NO_DIGEST = pad("0x", { size: DIGEST_BYTES });

export interface Listed {
  id: number;
  scope: bigint;
}

/** What changes in a survey as responses come. */
export interface Progress {
  responses: number;
  maxResponses: number;
  closesAt: number;
  /** The last response's block, and the digest of all the nullifiers. Protocol 1 has neither. */
  lastBlock: number | null;
  digest: Hex | null;
}

/** What each protocol reads in its own way. */
export interface Lists {
  /** All of an issuer's surveys, oldest first. */
  listed(issuer: Issuer, head: Block): Promise<Listed[]>;
  progress(ids: readonly number[], block: Block): Promise<Progress[]>;
  /** The nullifiers' low bytes, by survey. The tests are used only if the contract has a digest. */
  tags(asks: readonly Ask[], head: Block): Promise<Map<number, Hex[]>>;
}

/** Hashes items into a running digest, as the contract does for its openings and nullifiers. */
export function extendedDigest(digest: Hex, items: readonly Hex[]): Hex {
  return items.reduce(
    (sum, item) => slice(keccak256(concat([sum, item])), 0, DIGEST_BYTES),
    digest,
  );
}

/** Asks about each item, a few at a time, which is quick without looking like a flood. */
export async function askEach<Item, Result>(
  items: readonly Item[],
  ask: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const found: Result[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE) {
    found.push(...(await Promise.all(items.slice(start, start + AT_ONCE).map(ask))));
  }
  return found;
}
