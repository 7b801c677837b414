/** Protocol 1's words, and the inputs of circuits/response.circom. */

import { concat, keccak256, pad } from "viem";
import { unpackWord } from "../../questions/question_word.ts";
import type { Encoding } from "../encoding.ts";
import { rangesIn } from "../scope.ts";

const PAYEES_BITS = 220n;

export const ENCODING_1: Encoding = {
  unpack: ({ eligibility, questions }) => ({
    ranges: rangesIn([eligibility]),
    words: questions.filter(Boolean).map(unpackWord),
    reported: [],
  }),

  circuitInputs(statement) {
    const { opening, credential } = statement;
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
    };
  },
};
