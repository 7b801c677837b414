/** A response: a proof as snarkjs writes it, and whom it pays. */

import * as z from "zod/mini";
import { expect } from "../../errors.ts";
import { formatOf, writeDocument } from "../documents.ts";
import { MAX_PARTS } from "../sealing/limits.ts";
import { address, id, uint256 } from "../values.ts";

const pair = z.tuple([uint256, uint256]);
const point = z.tuple([uint256, uint256, uint256]);

/** A proof and its public signals, as snarkjs writes them. */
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
  /** A sealed response's parts after the first, if it has any. */
  furtherParts: z.optional(z.array(provenShape).check(z.minLength(1), z.maxLength(MAX_PARTS - 1))),
});

const withSignals = (count: number, mostParts = 1) =>
  responseShape.check(
    z.refine((response) => {
      const parts = [response, ...(response.furtherParts ?? [])];
      const [nullifier] = response.publicSignals;
      const fits = ({ publicSignals: own }: Proven) => own.length === count && own[0] === nullifier;
      return parts.length <= mostParts && parts.every(fits);
    }),
  );

const VERSIONS = [withSignals(9), withSignals(20), withSignals(51, MAX_PARTS)] as const;
/** A wallet keeps a response with no version. Its survey's deployment says the protocol. */
export const ANY_RESPONSE = z.union(VERSIONS);
/** A response file's version is its protocol. */
export const RESPONSE = formatOf("response", ...VERSIONS);

export type Proven = z.output<typeof provenShape>;
export type SurveyResponse = z.output<typeof responseShape>;

/** Puts the proofs of a response's parts together as its file has them. */
export function joinParts([first, ...furtherParts]: readonly Proven[]) {
  expect(first, "a first part");
  return furtherParts.length ? { ...first, furtherParts } : first;
}

/** Writes a response as a file of its survey's protocol, and throws if it isn't of that one. */
export function responseFile(response: SurveyResponse, { protocol }: { protocol: number }): string {
  return writeDocument(RESPONSE, response, protocol);
}
