/** Protocol 2's words, and the inputs of circuits/v2/questionnaire.circom. */

import { concat, keccak256, pad } from "viem";
import { pack, split } from "../../../crypto/field.ts";
import { REPORTED_SLOTS } from "../../questions/slot.ts";
import type { Encoding } from "../encoding.ts";
import { ELIGIBILITY_BITS, rangesIn } from "../scope.ts";
import { unpackSigned } from "../signed.ts";
import { unpackSlots } from "./slots.ts";

/** The payload holds this many of the top bits of the payees' hash. */
const PAYEES_BITS = 220n;
const FURTHER_RANGES = [ELIGIBILITY_BITS, ELIGIBILITY_BITS];

/** The second and third eligibility ranges, in one word. */
export function joinFurtherRanges(words: readonly bigint[]): bigint {
  return pack(words, FURTHER_RANGES);
}

export const ENCODING_2: Encoding = {
  protocol: 2,

  unpack(words) {
    const signed = unpackSigned(words);
    return {
      ...signed,
      ranges: [...signed.ranges, ...rangesIn(split(words.furtherRanges, FURTHER_RANGES))],
      reported: unpackSlots(words.slots),
    };
  },

  circuitInputs(statement) {
    const { opening, credential, values } = statement;
    const payees = keccak256(concat([pad(statement.recipient), pad(statement.relayer)]));
    return {
      issuerKeyHash: [opening.issuerKeyHash],
      statusRoot: [opening.statusRoot],
      scope: [opening.scope],
      questions: opening.terms.questions,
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
      slots: opening.terms.slots,
      values: Array.from({ length: REPORTED_SLOTS }, (_, slot) => BigInt(values[slot] ?? 0)),
    };
  },
};
