/** Protocol 2's words, and the inputs of circuits/v2/questionnaire.circom. */

import { pack, split } from "../../../crypto/field.ts";
import { REPORTED_SLOTS } from "../../questions/slot.ts";
import type { Encoding } from "../encoding.ts";
import { ELIGIBILITY_BITS, rangesIn } from "../scope.ts";
import { signedInputs, unpackSigned } from "../signed.ts";
import { unpackSlots } from "./slots.ts";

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
    const { opening, values } = statement;
    return {
      ...signedInputs(statement),
      furtherRanges: [opening.terms.furtherRanges],
      slots: opening.terms.slots,
      values: Array.from({ length: REPORTED_SLOTS }, (_, slot) => BigInt(values[slot] ?? 0)),
    };
  },
};
