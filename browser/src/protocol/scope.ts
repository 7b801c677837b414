/** The scope: a survey's challenge, opening day and eligibility, in one field element. */

import { type Address, encodeAbiParameters, type Hex, keccak256, parseAbiParameters } from "viem";
import { Bits, pack } from "../crypto/field.ts";
import { expect } from "../errors.ts";
import { MISSING } from "./schema.ts";

const ELIGIBILITY_BITS = 69;
const DAY_BITS = 24;
const CHALLENGE_BITS = 160;
const CHALLENGED = parseAbiParameters([
  "uint256, address, uint256, address, Terms, uint256, uint256, bytes32, bytes32",
  "struct Terms { uint256 issuerId; address token; uint128 reward; uint128 relayerFee; uint24 maxResponses; uint40 closesAt; uint256 eligibility; uint256[4] questions; }",
]);

/** Only holders whose attribute has a code from `lower` to `upper` may answer. */
export interface Eligibility {
  attribute: number;
  lower: number;
  upper: number;
}

/** The SurveyOpened event: all of a survey that never changes. */
export interface Opening {
  surveyId: bigint;
  surveyor: Address;
  terms: {
    issuerId: bigint;
    token: Address;
    reward: bigint;
    relayerFee: bigint;
    maxResponses: number;
    closesAt: number;
    eligibility: bigint;
    questions: readonly [bigint, bigint, bigint, bigint];
  };
  issuerKeyHash: bigint;
  statusRoot: bigint;
  publication: number;
  entropy: Hex;
  scope: bigint;
  wording: Hex;
}

export function openingDayOf(scope: bigint): number {
  return new Bits(scope >> BigInt(ELIGIBILITY_BITS)).take(DAY_BITS);
}

export function eligibilityOf(scope: bigint): Eligibility | null {
  const word = BigInt.asUintN(ELIGIBILITY_BITS, scope);
  if (word === 0n) return null;
  const bits = new Bits(word);
  expect(bits.flag(), "no bounds on an unrestricted survey");
  const [attribute, lower, upper] = [bits.take(4), bits.take(32), bits.take(32)];
  expect(lower <= upper && upper < MISSING, "a range of real codes");
  return { attribute, lower, upper };
}

/** Derives the scope again from the survey's terms, as Surveys.sol does. */
export function deriveScope(chainId: number, contract: Address, opening: Opening): bigint {
  const encoded = encodeAbiParameters(CHALLENGED, [
    BigInt(chainId),
    contract,
    opening.surveyId,
    opening.surveyor,
    opening.terms,
    opening.issuerKeyHash,
    opening.statusRoot,
    keccak256(opening.wording),
    opening.entropy,
  ]);
  const challenge = BigInt(keccak256(encoded)) >> BigInt(256 - CHALLENGE_BITS);
  return pack(
    [opening.terms.eligibility, openingDayOf(opening.scope), challenge],
    [ELIGIBILITY_BITS, DAY_BITS, CHALLENGE_BITS],
  );
}
