/** What a proof says, as circuits/response.circom takes it, and the response that carries it. */

import { type Address, concat, keccak256, pad } from "viem";
import * as z from "zod/mini";
import type { Point } from "../crypto/eddsa.ts";
import { poseidon, Tag } from "../crypto/poseidon.ts";
import type { StatusPath } from "../crypto/status_list.ts";
import type { Credential } from "./credential.ts";
import { formatOf } from "./documents.ts";
import type { Opening } from "./scope.ts";
import { address, id, uint256 } from "./values.ts";

const PUBLIC_SIGNALS = 9;
const PAYEES_BITS = 220n;

const pair = z.tuple([uint256, uint256]);
const point = z.tuple([uint256, uint256, uint256]);

/** As snarkjs writes them. */
export const provenShape = z.strictObject({
  proof: z.strictObject({
    pi_a: point,
    pi_b: z.tuple([pair, pair, pair]),
    pi_c: point,
    protocol: z.literal("groth16"),
    curve: z.literal("bn128"),
  }),
  publicSignals: z.array(uint256).check(z.length(PUBLIC_SIGNALS)),
});

export const responseShape = z.extend(provenShape, {
  survey: id,
  recipient: address,
  /** Who gets the fee. The zero address means whoever sends the transaction. */
  relayer: address,
});

export const RESPONSE = formatOf("response", responseShape);

export type Proven = z.output<typeof provenShape>;
export type SurveyResponse = z.output<typeof responseShape>;
export type CircuitInputs = Record<string, readonly bigint[]>;

export interface Statement {
  opening: Opening;
  issuerKey: Point;
  recipient: Address;
  relayer: Address;
  secret: bigint;
  credential: Credential;
  statusPath: StatusPath;
}

export function nullifierOf(secret: bigint, scope: bigint): bigint {
  return poseidon(Tag.nullifier, secret, scope);
}

export function circuitInputs(statement: Statement): CircuitInputs {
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
