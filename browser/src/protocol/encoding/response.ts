/** A response: a proof as snarkjs writes it, and whom it pays. */

import * as z from "zod/mini";
import { formatOf, writeDocument } from "../documents.ts";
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
});

const withSignals = (count: number) =>
  responseShape.check(z.refine(({ publicSignals }) => publicSignals.length === count));

const RESPONSE_1 = withSignals(9);
const RESPONSE_2 = withSignals(20);
/** A wallet keeps a response with no version. Its survey's deployment says the protocol. */
export const ANY_RESPONSE = z.union([RESPONSE_1, RESPONSE_2]);
/** A response file's version is its protocol. */
export const RESPONSE = formatOf("response", RESPONSE_1, RESPONSE_2);

export type Proven = z.output<typeof provenShape>;
export type SurveyResponse = z.output<typeof responseShape>;

/** Writes a response as a file of its survey's protocol, and throws if it isn't of that one. */
export function responseFile(response: SurveyResponse, { protocol }: { protocol: number }): string {
  return writeDocument(RESPONSE, response, protocol);
}
