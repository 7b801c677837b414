/** The kinds of record that the contracts' events give, as in Python's chain/history/feeds.py. */

import type { Address, Hex } from "viem";
import type { Log } from "../logs.ts";

type Kind = "registrations" | "publications" | "openings" | "listings" | "nullifiers";

/** The low bytes of a nullifier, which are all that the contract's digest covers. */
export const TAG_BYTES = 16;
/** A survey's id, and then its scope. */
export const LISTED_ID_BYTES = 8;
export const BLOCK_BYTES = 8;
/** Records of one size travel joined together. */
export const RECORD_BYTES: Partial<Record<Kind, number>> = {
  nullifiers: TAG_BYTES,
  listings: LISTED_ID_BYTES + 32,
};

/** One record, and the block that logged it. */
export interface Row {
  /** An issuer or a survey. */
  subject: number;
  data: Hex;
  block: number;
  /** A response's place in its survey. Other records have none. */
  position?: number;
}

/** One kind of record, with the event that it comes from and how a log becomes one. */
export interface Feed {
  kind: Kind;
  address: Address;
  topic: Hex;
  /** The surveys contract under whose path the server has these records. */
  deployment: Address;
  /** Throws for a log that the contract can't have made. */
  read(log: Log): Omit<Row, "block">;
}

/** A subject's records from `start` up to `end`, counted from 0. */
export interface Places {
  subject: number;
  start: number;
  end: number;
}

/** Makes a record of all of a log's data, for the issuer or survey in its first argument. */
export function wholeData(log: Log): Omit<Row, "block"> {
  return { subject: Number(log.topics[1]), data: log.data };
}

/** Names the place where one issuer's or survey's records of a feed are cached. */
export function keyOf({ address, kind }: Feed, subject: number): string {
  return `${address}/${kind}/${subject}`;
}
