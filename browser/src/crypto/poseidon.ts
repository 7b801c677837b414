/** Poseidon over BN254 with circomlib's parameters, tagged by purpose. */

import { Field } from "@noble/curves/abstract/modular.js";
import { poseidon as permutation, splitConstants } from "@noble/curves/abstract/poseidon.js";
import constants from "../../../vdp_chain/artifacts/poseidon.json";
import { at, expect } from "../errors.ts";
import { SCALAR_ORDER } from "./field.ts";

/** A hash's purpose. It fills the capacity element, which no input can reach. */
export const Tag = {
  signature: 0n,
  commitment: 1n,
  attributes: 2n,
  message: 3n,
  issuerKey: 4n,
  statusNode: 5n,
  nullifier: 6n,
  succession: 9n,
} as const;

const FULL_ROUNDS = 8;
const WIDTHS: Record<number, { round_constants: string[]; matrix: string[][] }> = constants.widths;
const permutations = new Map<number, (state: bigint[]) => bigint[]>();

/** Hashes one to five field elements, for the purpose that `tag` names. */
export function poseidon(tag: bigint, ...inputs: bigint[]): bigint {
  expect(
    inputs.every((value) => value >= 0n && value < SCALAR_ORDER),
    "field elements",
  );
  return at(permutationOf(inputs.length + 1)([tag, ...inputs]), 0);
}

function permutationOf(width: number): (state: bigint[]) => bigint[] {
  let found = permutations.get(width);
  if (!found) {
    const parameters = WIDTHS[width];
    expect(parameters, "1 to 5 inputs");
    const roundConstants = splitConstants(parameters.round_constants.map(BigInt), width);
    found = permutation({
      Fp: Field(SCALAR_ORDER),
      t: width,
      sboxPower: 5,
      roundsFull: FULL_ROUNDS,
      roundsPartial: roundConstants.length - FULL_ROUNDS,
      roundConstants,
      mds: parameters.matrix.map((row) => row.map(BigInt)),
    });
    permutations.set(width, found);
  }
  return found;
}
