/**
 * Looks for the wallet's own nullifiers among those of all its issuers' surveys, and only where they
 * are new. What is asked depends on the chain, and never on a nullifier. Python's is in recovery.py.
 */

import type { Hex } from "viem";
import type { Chain } from "../../chain/chain.ts";
import { type Deployment, tagOf } from "../../chain/deployment.ts";
import { extendedDigest, type Listed, NO_DIGEST, type Progress } from "../../chain/listing.ts";
import type { Block, Moment } from "../../chain/node.ts";
import { at, NodeError } from "../../errors.ts";
import { nullifierOf } from "../../protocol/encoding/statement.ts";
import type { Cursor, Memory } from "./memory.ts";
import type { Holding } from "./state.ts";

/** A request starts at a multiple of this, so that it doesn't show when its sender last asked. */
const ALIGNMENT = 64;

const UNREAD = { responses: 0, digest: NO_DIGEST, own: null };

export type Searched = Listed & Cursor;

/** Finds this wallet's responses on chain, and remembers how far it has looked in each survey. */
export class Search {
  readonly memory: Memory;
  readonly #chain: Chain;
  #last: Promise<unknown> = Promise.resolve();

  constructor(chain: Chain, memory: Memory) {
    this.#chain = chain;
    this.memory = memory;
  }

  /**
   * Reads every new nullifier, whether or not the wallet awaits a response or has found it. With no
   * `holdings` there is nothing to look for, and each survey is skipped up to the contract's digest.
   *
   * Searches run one at a time, because each starts from where the one before ended.
   */
  of(
    deployment: Deployment,
    listed: readonly Listed[],
    holdings: readonly Holding[],
    moment: Moment,
  ) {
    const turn = this.#last.then(() => this.#search(deployment, listed, holdings, moment));
    this.#last = turn.catch(() => undefined);
    return turn;
  }

  async #search(
    deployment: Deployment,
    listed: readonly Listed[],
    holdings: readonly Holding[],
    moment: Moment,
  ): Promise<Searched[]> {
    const { finalized } = moment;
    const head = await this.#forgetReorged(moment);
    const { cursors } = this.memory;
    const unfinished = listed.filter(({ scope }) => !cursors[`${scope}`]?.isFinished);
    const progress = await deployment.lists.progress(
      unfinished.map(({ id }) => id),
      head,
    );
    const steps = unfinished.map((survey, place) => {
      const [kept, now] = [cursors[`${survey.scope}`], at(progress, place)];
      return { ...survey, now, before: kept && leadsTo(kept, now) ? kept : UNREAD };
    });
    const final = await finalCounts(deployment, steps, moment);

    const hasNews = ({ before, now }: Step) => now.responses > before.responses;
    const asks = (holdings.length ? steps.filter(hasNews) : []).map(({ id, before, now }) => {
      const start = before.responses - (before.responses % ALIGNMENT);
      const isVouched = (tags: Hex[]) =>
        extendedDigest(before.digest ?? NO_DIGEST, tags.slice(before.responses - start)) ===
        now.digest;
      return { subject: id, start, end: now.responses, isVouched };
    });
    const found = asks.length ? await deployment.lists.tags(asks, head) : new Map<number, Hex[]>();

    for (const { id, scope, before, now } of steps) {
      const tags = found.get(id)?.slice(before.responses % ALIGNMENT) ?? [];
      const mine = tags.length
        ? holdings.map(({ secret }) => tagOf(nullifierOf(secret, scope)))
        : [];
      const place = tags.findIndex((tag) => mine.includes(tag));
      const { lastBlock: _, ...counts } = now;
      cursors[`${scope}`] = {
        ...counts,
        own:
          before.own ??
          (place < 0 ? null : { position: before.responses + place, tag: at(tags, place) }),
        final: final.get(id) ?? 0,
        isFinished:
          now.closesAt <= (finalized?.timestamp ?? -1) || final.get(id) === now.maxResponses,
      };
    }
    this.memory.finalized = finalized ?? this.memory.finalized;
    return listed.map((survey) => ({ ...survey, ...(cursors[`${survey.scope}`] as Cursor) }));
  }

  /** Drops the cursors that a reorg may have spoiled, and gives the block to read at. */
  async #forgetReorged({ head }: Moment): Promise<Block> {
    const { memory } = this;
    const { node } = this.#chain;
    const isHeld =
      !memory.head || memory.head.hash === head.hash || (await node.holds(memory.head));
    if (!isHeld) {
      // A local chain can also lose blocks that it called final.
      const isShallow = memory.finalized && (await node.holds(memory.finalized));
      const kept = Object.entries(memory.cursors).filter(
        ([, each]) => isShallow && each.isFinished,
      );
      memory.cursors = Object.fromEntries(kept);
    }
    // A search that waited its turn may have an older head than the cursors.
    if (!isHeld || head.number > (memory.head?.number ?? -1)) memory.head = head;
    return memory.head ?? head;
  }
}

/** Says whether a survey is full, open or closed at the chain's time `now`. */
export function statusOf(
  { responses, maxResponses, closesAt }: Pick<Progress, "responses" | "maxResponses" | "closesAt">,
  now: number,
) {
  return responses === maxResponses ? "full" : now < closesAt ? "open" : "closed";
}

interface Step extends Listed {
  before: Pick<Cursor, "responses" | "digest" | "own">;
  now: Progress;
}

function leadsTo(kept: Cursor, now: Progress): boolean {
  return kept.responses === now.responses
    ? kept.digest === now.digest
    : kept.responses < now.responses;
}

/** Counts each survey's responses in finalized blocks, as far as the node will say. */
async function finalCounts(deployment: Deployment, steps: readonly Step[], { finalized }: Moment) {
  const counts = new Map<number, number>();
  if (!finalized) return counts;
  const recent: number[] = [];
  for (const { id, now } of steps) {
    if (now.lastBlock !== null && now.lastBlock <= finalized.number) counts.set(id, now.responses);
    else if (now.responses && now.digest) recent.push(id);
  }
  if (recent.length === 0 || finalized.number < deployment.settings.first_block) return counts;
  try {
    const opened = await deployment.count(finalized);
    const ids = recent.filter((id) => id <= opened);
    const then = await deployment.lists.progress(ids, finalized);
    for (const [place, id] of ids.entries()) counts.set(id, at(then, place).responses);
  } catch (error) {
    // The node has pruned that state, or the contract is newer than that block.
    if (!(error instanceof NodeError && error.code === "node-error")) throw error;
  }
  return counts;
}
