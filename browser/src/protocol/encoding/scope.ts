/** The scope: a survey's challenge, opening day and eligibility, in one field element. */

import type { Address, Hex } from "viem";
import type { Point, Signature } from "../../crypto/eddsa.ts";
import { Bits, pack } from "../../crypto/field.ts";
import { expect } from "../../errors.ts";
import { MISSING } from "../identity/schema.ts";

export const ELIGIBILITY_BITS = 69;
const DAY_BITS = 24;
const CHALLENGE_BITS = 160;

/** Only holders whose attribute has a code from `lower` to `upper` may answer. */
export interface Eligibility {
  attribute: number;
  lower: number;
  upper: number;
}

/** What is asked, as the contract holds it, with 0 for an unused word. */
export interface Words {
  eligibility: bigint;
  questions: readonly bigint[];
  /** Protocol 1 has neither of these two. */
  furtherRanges: bigint;
  slots: readonly bigint[];
}

/** A trustee's key for one survey, and the signatures that vouch for it. */
export interface Acceptance {
  trustee: Address;
  key: Point;
  /** By the key itself, which shows that the trustee didn't copy or derive it from another's. */
  knowledge: Signature;
  signature: readonly [Hex, Hex];
}

/** All of a survey that never changes, as the event of its opening gives it. */
export interface Opening {
  /** The address of its deployment's surveys contract. */
  contract: Address;
  surveyId: bigint;
  surveyor: Address;
  terms: Words & {
    issuerId: bigint;
    token: Address;
    reward: bigint;
    relayerFee: bigint;
    maxResponses: number;
    closesAt: number;
    /** A sealed survey has each trustee's, in their places. */
    acceptances?: readonly Acceptance[];
  };
  issuerKeyHash: bigint;
  statusRoot: bigint;
  publication: number;
  scope: bigint;
  wording: Hex;
}

/** Reads from a scope the day, counted from 1970, on which its survey opened. */
export function openingDayOf(scope: bigint): number {
  return new Bits(scope >> BigInt(ELIGIBILITY_BITS)).take(DAY_BITS);
}

/** Unpacks eligibility words, and skips the unused ones, which are 0. */
export function rangesIn(words: readonly bigint[]): Eligibility[] {
  return words.filter(Boolean).map((word) => {
    const bits = new Bits(word);
    expect(bits.flag(), "no bounds on an unrestricted survey");
    const [attribute, lower, upper] = [bits.take(4), bits.take(32), bits.take(32)];
    expect(lower <= upper && upper < MISSING && bits.rest === 0n, "a range of real codes");
    return { attribute, lower, upper };
  });
}

/** Packs a scope as the contract does. `hash` is of all that the survey was opened with. */
export function scopeOf(hash: Hex, openingDay: number, eligibility: bigint): bigint {
  const challenge = BigInt(hash) >> BigInt(256 - CHALLENGE_BITS);
  return pack([eligibility, openingDay, challenge], [ELIGIBILITY_BITS, DAY_BITS, CHALLENGE_BITS]);
}
