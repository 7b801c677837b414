/** Checks EdDSA-Poseidon on Baby Jubjub, as circomlib's EdDSAPoseidonVerifier does. */

import { babyjubjub } from "@noble/curves/misc.js";
import { randomBelow, SCALAR_ORDER } from "./field.ts";
import { poseidon, Tag } from "./poseidon.ts";

export type Point = readonly [x: bigint, y: bigint];
export type Signature = readonly [rX: bigint, rY: bigint, s: bigint];

const Curve = babyjubjub.Point;
const { a: A, d: D, n: SUBGROUP_ORDER } = Curve.CURVE();

/**
 * Whether a key is on the curve and of large order. Others would accept signatures that nobody
 * made.
 */
export function isValidKey(key: Point): boolean {
  return isOnCurve(key) && !lifted(key).isSmallOrder();
}

/** Whether a point has the prime order, as a key that seals must. The identity doesn't. */
export function isInSubgroup(point: Point): boolean {
  return isValidKey(point) && lifted(point).isTorsionFree();
}

/** Draws a scalar of the curve, other than 0, from the system's secure randomness. */
export function randomScalar(): bigint {
  return 1n + randomBelow(SUBGROUP_ORDER - 1n);
}

/** Gives the hash by which the registry and a proof name an issuer's key. */
export function keyHash(key: Point): bigint {
  return poseidon(Tag.issuerKey, ...key);
}

/** Whether this is a valid key's signature of the message. */
export function verify(key: Point, message: bigint, [rX, rY, s]: Signature): boolean {
  if (!isValidKey(key) || !isOnCurve([rX, rY]) || s >= SUBGROUP_ORDER) return false;
  const challenge = poseidon(Tag.signature, rX, rY, ...key, message) % SUBGROUP_ORDER;
  const expected = lifted([rX, rY]).add(lifted(key).clearCofactor().multiplyUnsafe(challenge));
  return Curve.BASE.multiplyUnsafe(s).equals(expected);
}

function isOnCurve([x, y]: Point): boolean {
  const [xx, yy] = [x * x, y * y];
  const inField = x < SCALAR_ORDER && y < SCALAR_ORDER;
  return inField && (A * xx + yy - 1n - D * xx * yy) % SCALAR_ORDER === 0n;
}

function lifted([x, y]: Point) {
  return Curve.fromAffine({ x, y });
}
