/** What a proof is about, in any protocol, and the response that carries it. */

import type { Address } from "viem";
import * as z from "zod/mini";
import type { Point } from "../../crypto/eddsa.ts";
import { poseidon, Tag } from "../../crypto/poseidon.ts";
import type { StatusPath } from "../../crypto/status_list.ts";
import { formatOf } from "../documents.ts";
import type { Credential } from "../identity/credential.ts";
import { address, id, uint256 } from "../values.ts";
import type { Opening } from "./scope.ts";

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
  publicSignals: z.array(uint256),
});

const responseShape = z.extend(provenShape, {
  survey: id,
  recipient: address,
  /** Who gets the fee. The zero address means whoever sends the transaction. */
  relayer: address,
});

const withSignals = (count: number) =>
  responseShape.check(z.refine(({ publicSignals }) => publicSignals.length === count));

/** A response's version is its protocol's, and shows in the number of its public signals. */
export const RESPONSE_1 = withSignals(9);
export const ANY_RESPONSE = z.union([RESPONSE_1, withSignals(20)]);
export const RESPONSE = formatOf("response", RESPONSE_1, ANY_RESPONSE);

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
  /** The true value for each self-reported slot in use. */
  values: readonly number[];
}

export function nullifierOf(secret: bigint, scope: bigint): bigint {
  return poseidon(Tag.nullifier, secret, scope);
}
