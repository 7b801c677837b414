/** An issuer's status list: one bit for each serial, under a Poseidon tree. */

import { at, expect } from "../errors.ts";
import { poseidon, Tag } from "./poseidon.ts";

const LEAF_BITS = 128;
const ARITY = 4;
const DEPTH = 8;
export const CAPACITY = LEAF_BITS * ARITY ** DEPTH;

/** For each level from the leaves up, all the children of a serial's ancestor. */
export type StatusPath = bigint[][];

interface Level {
  /** The level's nodes, as far as any serial below them was issued. */
  nodes: bigint[];
  /** What stands for each node beyond those. */
  empty: bigint;
}

/** The serials that are valid: those that are below `issued`, and not among the revoked. */
export class StatusList {
  readonly issued: number;
  readonly #revoked: Set<number>;
  #levels: Level[] | undefined;

  constructor(issued: number, revoked: readonly number[]) {
    expect(issued <= CAPACITY, `at most ${CAPACITY} serials`);
    this.issued = issued;
    this.#revoked = new Set(revoked.filter((serial) => serial < issued));
  }

  /** Whether this serial is issued and not revoked. */
  has(serial: number): boolean {
    return serial < this.issued && !this.#revoked.has(serial);
  }

  /** Whether adding serials and revocations to this list could give the other. */
  leadsTo(later: StatusList): boolean {
    return this.issued <= later.issued && [...this.#revoked].every((each) => !later.has(each));
  }

  /** How many serials are valid. */
  get size(): number {
    return this.issued - this.#revoked.size;
  }

  /** The tree's root, which the issuer publishes and a survey freezes. */
  get root(): bigint {
    return at(at(this.#tree(), DEPTH).nodes, 0);
  }

  /** Gives the Merkle path by which a proof shows that this serial is valid. */
  path(serial: number): StatusPath {
    return this.#tree()
      .slice(0, DEPTH)
      .map((level, depth) =>
        children(level, Math.floor(serial / LEAF_BITS / ARITY ** (depth + 1))),
      );
  }

  #tree(): Level[] {
    if (this.#levels) return this.#levels;
    // Most of a list is runs of full or empty leaves, whose subtrees repeat.
    const known = new Map<string, bigint>();
    const parent = (nodes: bigint[]) => {
      const name = nodes.join();
      const hash = known.get(name) ?? poseidon(Tag.statusNode, ...nodes);
      known.set(name, hash);
      return hash;
    };
    const levels = [{ nodes: this.#leaves(), empty: 0n }];
    for (let depth = 0; depth < DEPTH; depth++) {
      const below = at(levels, depth);
      const length = Math.ceil(below.nodes.length / ARITY);
      levels.push({
        nodes: Array.from({ length }, (_, index) => parent(children(below, index))),
        empty: parent(Array(ARITY).fill(below.empty)),
      });
    }
    this.#levels = levels;
    return levels;
  }

  #leaves(): bigint[] {
    const length = Math.max(1, Math.ceil(this.issued / LEAF_BITS));
    const leaves = Array.from(
      { length },
      (_, index) => (1n << BigInt(Math.min(LEAF_BITS, this.issued - index * LEAF_BITS))) - 1n,
    );
    for (const serial of this.#revoked) {
      const index = Math.floor(serial / LEAF_BITS);
      leaves[index] = at(leaves, index) ^ (1n << BigInt(serial % LEAF_BITS));
    }
    return leaves;
  }
}

function children(level: Level, parent: number): bigint[] {
  return Array.from(
    { length: ARITY },
    (_, child) => level.nodes[parent * ARITY + child] ?? level.empty,
  );
}
