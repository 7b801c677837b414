/**
 * Reads event logs in whatever ranges a provider allows, and each range only once.
 *
 * A node's logs may be out of order, repeated or incomplete. This mends the first two; every caller
 * checks the rest against the contracts' own state.
 */

import type { Address, Hex } from "viem";
import * as z from "zod/mini";
import { type Block, blockParameter, hex, type Node, NodeRefused, smallQuantity } from "./node.ts";
import { statedSpan, suggestedSpan } from "./quirks.ts";

const FIRST_SPAN = 10_000;
const COMFORTABLE_LOGS = 2_000;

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

export interface Filter<Event> {
  address: Address;
  topics: Hex[];
  decode(log: Log): Event;
}

export class LogReader {
  readonly #node: Node;
  readonly #firstBlock: number;
  readonly #read = new Map<string, { upTo: Block; events: unknown[] }>();
  #span = FIRST_SPAN;
  #widest = Number.MAX_SAFE_INTEGER;

  constructor(node: Node, firstBlock: number) {
    this.#node = node;
    this.#firstBlock = firstBlock;
  }

  /** What `complete` makes of all the events up to `head`. It gives null if some are lacking. */
  async read<Event, Result>(
    filter: Filter<Event>,
    head: Block,
    what: string,
    complete: (events: Event[]) => Result | null,
  ): Promise<Result> {
    const name = [filter.address, ...filter.topics].join();
    const earlier = this.#read.get(name);
    const known = earlier && (await this.#leadsTo(earlier.upTo, head)) ? earlier : undefined;
    const first = known ? known.upTo.number + 1 : this.#firstBlock;
    const fresh = await this.#events(filter, first, head.number);
    const events = ((known?.events ?? []) as Event[]).concat(fresh);

    const result = complete(events);
    if (result === null) {
      this.#read.delete(name);
      throw this.#node.incomplete(what);
    }
    this.#read.set(name, { upTo: head, events });
    return result;
  }

  async #leadsTo(block: Block, head: Block): Promise<boolean> {
    return block.hash === head.hash || (block.number < head.number && this.#node.holds(block));
  }

  async #events<Event>(filter: Filter<Event>, from: number, last: number): Promise<Event[]> {
    const pages: Event[][] = [];
    for (let first = from; first <= last; ) {
      const end = Math.min(last, first + this.#span - 1);
      const range = { fromBlock: blockParameter(first), toBlock: blockParameter(end) };
      const query = { address: filter.address, topics: filter.topics, ...range };
      try {
        const logs = await this.#node.request(logsShape, "eth_getLogs", query);
        pages.push(this.#decoded(filter, logs, first, end));
        if (logs.length < COMFORTABLE_LOGS) this.#span = Math.min(2 * this.#span, this.#widest);
        first = end + 1;
      } catch (error) {
        // Providers word "too large" in too many ways to list. Each retry is smaller, so any other
        // refusal also ends, at a single block.
        if (!(error instanceof NodeRefused)) throw error;
        if (end === first) {
          [this.#span, this.#widest] = [FIRST_SPAN, Number.MAX_SAFE_INTEGER];
          throw error;
        }
        const named = statedSpan(error.reason) ?? suggestedSpan(error.reason) ?? 0;
        const isNarrower = named > 0 && named <= end - first;
        this.#span = this.#widest = isNarrower ? named : Math.ceil((end - first) / 2);
      }
    }
    return pages.flat();
  }

  #decoded<Event>(filter: Filter<Event>, logs: Log[], first: number, last: number): Event[] {
    const wanted = logs
      .filter((log) => !log.removed && log.blockNumber >= first && log.blockNumber <= last)
      .filter((log) => log.address.toLowerCase() === filter.address.toLowerCase())
      .filter((log) => filter.topics.every((topic, place) => log.topics[place] === topic))
      .sort((a, b) => a.blockNumber - b.blockNumber || a.logIndex - b.logIndex);
    const distinct = new Map(wanted.map((log) => [`${log.blockNumber}:${log.logIndex}`, log]));
    try {
      return [...distinct.values()].map(filter.decode);
    } catch {
      throw this.#node.nonsense();
    }
  }
}
