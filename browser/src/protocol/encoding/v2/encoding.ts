/** Protocol 2's words, and the inputs of circuits/v2/questionnaire.circom. */

import { concat, keccak256, pad } from "viem";
import { pack, split } from "../../../crypto/field.ts";
import { REPORTED_SLOTS } from "../../questions/slot.ts";
import type { Encoding } from "../encoding.ts";
import { ELIGIBILITY_BITS, type Eligibility, rangesIn, type Words } from "../scope.ts";
import { unpackSigned } from "../signed.ts";
import type { CircuitInputs, Statement } from "../statement.ts";
import { unpackSlots } from "./slots.ts";

/** The payload holds this many of the top bits of the payees' hash. */
const PAYEES_BITS = 220n;
const FURTHER_RANGES = [ELIGIBILITY_BITS, ELIGIBILITY_BITS];

/** The second and third eligibility ranges, in one word. */
export function joinFurtherRanges(words: readonly bigint[]): bigint {
  return pack(words, FURTHER_RANGES);
}

/** Undoes `joinFurtherRanges`. */
export function splitFurtherRanges(word: bigint): bigint[] {
  return split(word, FURTHER_RANGES);
}

/** Reads all of a survey's eligibility ranges that are in use. */
export function rangesOf({ eligibility, furtherRanges }: Words): Eligibility[] {
  return rangesIn([eligibility, ...splitFurtherRanges(furtherRanges)]);
}

export const ENCODING_2: Encoding = {
  protocol: 2,

  unpack: (words) => ({
    ...unpackSigned(words),
    ranges: rangesOf(words),
    reported: unpackSlots(words.slots),
  }),

  circuitInputs(statement) {
    const { questions, slots } = statement.opening.terms;
    const values = paddedValues(statement.values);
    return [{ ...commonInputs(statement), questions, slots, values }];
  },
};

/** Gives the inputs that protocol 3's circuit has too: the credential, the scope and the payees. */
export function commonInputs(statement: Statement): CircuitInputs {
  const { opening, credential } = statement;
  const payees = keccak256(concat([pad(statement.recipient), pad(statement.relayer)]));
  return {
    issuerKeyHash: [opening.issuerKeyHash],
    statusRoot: [opening.statusRoot],
    scope: [opening.scope],
    secret: [statement.secret],
    salt: [credential.salt],
    serial: [BigInt(credential.serial)],
    expiryDay: [BigInt(credential.expiry_day)],
    attributes: credential.attributes.map(BigInt),
    issuerKey: statement.issuerKey,
    signature: credential.signature,
    statusPath: statement.statusPath.flat(),
    payeesHash: [BigInt(payees) >> (256n - PAYEES_BITS)],
    furtherRanges: [opening.terms.furtherRanges],
  };
}

/** Gives a value for each of one proof's slots, with 0 for those that are unused. */
export function paddedValues(values: readonly number[]): bigint[] {
  return Array.from({ length: REPORTED_SLOTS }, (_, slot) => BigInt(values[slot] ?? 0));
}
