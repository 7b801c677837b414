/** What a proof is about, in any protocol. */

import type { Address } from "viem";
import type { Point } from "../../crypto/eddsa.ts";
import { poseidon, Tag } from "../../crypto/poseidon.ts";
import type { StatusPath } from "../../crypto/status_list.ts";
import type { Credential } from "../identity/credential.ts";
import type { Opening } from "./scope.ts";

export type CircuitInputs = Record<string, readonly bigint[]>;

/** All that a proof is made from, both public and secret. */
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

/** Gives the number by which the contract counts a secret only once in one survey. */
export function nullifierOf(secret: bigint, scope: bigint): bigint {
  return poseidon(Tag.nullifier, secret, scope);
}
