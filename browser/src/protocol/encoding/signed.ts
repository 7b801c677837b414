/** The signed part of a survey and of a proof, which the protocols share. */

import { concat, keccak256, pad } from "viem";
import { unpackWord } from "../questions/question_word.ts";
import type { Asked } from "./encoding.ts";
import { rangesIn, type Words } from "./scope.ts";
import type { CircuitInputs, Statement } from "./statement.ts";

/** The payload holds this many of the top bits of the payees' hash. */
const PAYEES_BITS = 220n;

/** Reads the signed questions and the first eligibility range. */
export function unpackSigned({ eligibility, questions }: Words): Asked {
  return {
    ranges: rangesIn([eligibility]),
    words: questions.filter(Boolean).map(unpackWord),
    reported: [],
  };
}

/** Gives the circuit's inputs for the credential, the signed questions and the payees. */
export function signedInputs(statement: Statement): CircuitInputs {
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
}
