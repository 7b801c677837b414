/**
 * Reads event logs in whatever ranges a provider allows, newest first.
 *
 * A node's logs may be out of order, repeated or incomplete. This mends the first two; every caller
 * checks the rest against the contracts' own state.
 */

import { type Address, type Hex, numberToHex } from "viem";
import * as z from "zod/mini";
import { RangeSizer } from "./log_ranges.ts";
import { hex, type Node, NodeRefused, smallQuantity } from "./node.ts";

const logsShape = z.array(
  z.object({
    address: hex,
    blockNumber: smallQuantity,
    logIndex: smallQuantity,
    transactionHash: hex,
    topics: z.tuple([hex], hex),
    data: hex,
    removed: z.nullish(z.boolean()),
  }),
);

export type Log = z.output<typeof logsShape>[number];

export interface Filter {
  addresses: readonly Address[];
  events: readonly Hex[];
}

/** Reads logs a page at a time, in ranges that shrink whenever the provider refuses one. */
export class LogReader {
  readonly #node: Node;
  #ranges = new RangeSizer();

  constructor(node: Node) {
    this.#node = node;
  }

  /** The logs up to `last`, from as near `floor` as one request reaches, in order. */
  async page(filter: Filter, floor: number, last: number): Promise<{ first: number; logs: Log[] }> {
    for (;;) {
      const first = Math.max(floor, last - this.#ranges.span + 1);
      const range = { fromBlock: numberToHex(first), toBlock: numberToHex(last) };
      const query = { address: filter.addresses, topics: [filter.events], ...range };
      try {
        const logs = await this.#node.request(logsShape, "eth_getLogs", query);
        this.#ranges.served(last - first + 1, logs.length);
        return { first, logs: inOrder(logs, first, last) };
      } catch (error) {
        // Each retry is smaller, so a refusal for any other cause also ends, at a single block.
        if (!(error instanceof NodeRefused)) throw error;
        if (first === last) {
          this.#ranges = new RangeSizer();
          throw error;
        }
        this.#ranges.refused(last - first + 1, error.reason);
      }
    }
  }
}

function inOrder(logs: Log[], first: number, last: number): Log[] {
  const wanted = logs
    .filter((log) => !log.removed && log.blockNumber >= first && log.blockNumber <= last)
    .sort((a, b) => a.blockNumber - b.blockNumber || a.logIndex - b.logIndex);
  return [...new Map(wanted.map((log) => [`${log.blockNumber}:${log.logIndex}`, log])).values()];
}
