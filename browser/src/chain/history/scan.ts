/**
 * One pass over the contracts' logs, which serves every issuer and survey.
 *
 * It goes back from the head only until it has what is wanted, and later carries on from either end.
 */

import { type Filter, type Log, LogReader } from "../logs.ts";
import type { Block, Node } from "../node.ts";
import { type Feed, keyOf, type Row } from "./feeds.ts";

/** How many blocks have been read, and how many there are at most. */
export interface Reading {
  done: number;
  total: number;
}

/** Reads the node's logs for every feed at once, and remembers which blocks it has read. */
export class Scan {
  readonly feeds: Feed[] = [];
  /** How far the pass has got, or null if none is under way. */
  reading: Reading | null = null;
  readonly #node: Node;
  readonly #logs: LogReader;
  readonly #firstBlock: number;
  #rows = new Map<string, Row[]>();
  #read: { low: number; high: Block } | null = null;

  constructor(node: Node, firstBlock: number) {
    this.#node = node;
    this.#logs = new LogReader(node);
    this.#firstBlock = firstBlock;
  }

  /** Gives those of a subject's records that have been read so far, in order. */
  rows(feed: Feed, subject: number, head: Block): Row[] {
    return (this.#rows.get(keyOf(feed, subject)) ?? []).filter(({ block }) => block <= head.number);
  }

  /** Reads back from `head` until `isFound`, but no further than `floor`. */
  async find(head: Block, isFound: () => boolean, floor = 0): Promise<boolean> {
    try {
      const read = await this.#reach(head, floor);
      const lowest = Math.max(floor, this.#firstBlock);
      for (let hasNews = true; !(hasNews && isFound()); ) {
        if (read.low <= lowest) return false;
        const page = await this.#logs.page(this.#filter(this.feeds), lowest, read.low - 1);
        this.#add(page.logs, (older, known) => older.concat(known));
        [read.low, hasNews] = [page.first, page.logs.length > 0];
        this.reading = { done: head.number - read.low + 1, total: head.number - lowest + 1 };
      }
      return true;
    } finally {
      this.reading = null;
    }
  }

  /** Drops all that was read, so that the next pass asks again for what a node left out. */
  forget(): void {
    [this.#rows, this.#read] = [new Map(), null];
  }

  /** Reads a feed's records from ranges that cover these blocks, and caches none. */
  async inBlocks(feed: Feed, blocks: Iterable<number>): Promise<Row[]> {
    const pending = [...new Set(blocks)].filter((each) => each >= this.#firstBlock);
    pending.sort((a, b) => a - b);
    const pages: Row[][] = [];
    for (let last = pending.pop(); last !== undefined; last = pending.pop()) {
      const { first, logs } = await this.#logs.page(this.#filter([feed]), pending[0] ?? last, last);
      pages.unshift(this.#rowsIn(feed, logs));
      while ((pending.at(-1) ?? -1) >= first) pending.pop();
    }
    return pages.flat();
  }

  async #reach(head: Block, floor: number) {
    const high = this.#read?.high;
    const isUseful = high && high.number + 1 >= floor && high.number <= head.number;
    if (!(isUseful && (high.hash === head.hash || (await this.#node.holds(high))))) this.forget();
    const read = this.#read ?? { low: head.number + 1, high: head };
    const newer: Log[][] = [];
    for (let last = head.number; last > read.high.number; ) {
      const page = await this.#logs.page(this.#filter(this.feeds), read.high.number + 1, last);
      newer.unshift(page.logs);
      last = page.first - 1;
    }
    this.#add(newer.flat(), (later, known) => known.concat(later));
    this.#read = { low: read.low, high: head };
    return this.#read;
  }

  #add(logs: Log[], join: (fresh: Row[], known: Row[]) => Row[]): void {
    const fresh = new Map<string, Row[]>();
    for (const feed of this.feeds) {
      for (const row of this.#rowsIn(feed, logs)) {
        const key = keyOf(feed, row.subject);
        if (!fresh.get(key)?.push(row)) fresh.set(key, [row]);
      }
    }
    for (const [key, rows] of fresh) this.#rows.set(key, join(rows, this.#rows.get(key) ?? []));
  }

  #rowsIn(feed: Feed, logs: Log[]): Row[] {
    const address = feed.address.toLowerCase();
    try {
      return logs
        .filter((log) => log.address.toLowerCase() === address && log.topics[0] === feed.topic)
        .map((log) => ({ ...feed.read(log), block: log.blockNumber }));
    } catch {
      throw this.#node.nonsense();
    }
  }

  #filter(feeds: readonly Feed[]): Filter {
    return {
      addresses: [...new Set(feeds.map(({ address }) => address))].sort(),
      events: [...new Set(feeds.map(({ topic }) => topic))].sort(),
    };
  }
}
