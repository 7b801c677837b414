/** How a wallet asks for its next credential, as in vdp_chain/protocol/identity/refresh.py. */

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 as hashing } from "@noble/hashes/sha2.js";
import { bytesToHex, type Hex, numberToBytes, sha256, stringToBytes } from "viem";
import * as z from "zod/mini";
import { formatOf } from "../documents.ts";
import { fieldElement, hash } from "../values.ts";
import { issuerRefShape } from "./credential.ts";

export const REFRESH_REQUEST = formatOf(
  "refresh-request",
  z.strictObject({ issuer: issuerRefShape, commitment: fieldElement, token: hash }),
);

/**
 * Derives the token that fetches a secret's next credential, so that any backup has it. It says
 * nothing of the secret or of a nullifier.
 */
export function refreshToken(secret: bigint): Hex {
  const key = numberToBytes(secret, { size: 32 });
  return bytesToHex(hmac(hashing, key, stringToBytes("vdp-chain refresh")));
}

/** What a wallet gives the issuer on enrolling. It fetches nothing itself. */
export function refreshHash(secret: bigint): Hex {
  return sha256(refreshToken(secret));
}
