/**
 * Lets a proof reuse the sums of points that an earlier witness needed.
 *
 * Four of Groth16's five sums are linear in the witness, and the answers change few of its
 * wires. So the earlier sum, with those terms swapped, is the very same point. The blinding
 * is added afterwards, and is drawn afresh for each proof.
 */

import type { Group } from "snarkjs";

const SCALAR_BYTES = 32;

/** The last of each sum, by snarkjs's name for it. Its points are the key's, so they never change. */
export type Sums = Map<string, { scalars: Uint8Array; sum: Uint8Array }>;

/** Patches a curve group so that it keeps each sum in `sums`, and later only swaps changed terms. */
export function reuseSums(group: Group, sums: Sums): void {
  const sumOf = group.multiExpAffine.bind(group);
  group.multiExpAffine = async (points, scalars, _logger, name) => {
    const earlier = name === undefined ? undefined : sums.get(name);
    const count = scalars.length / SCALAR_BYTES;
    const changed = earlier ? differing(earlier.scalars, scalars) : [];
    let sum: Uint8Array;
    if (earlier && 2 * changed.length < count) {
      const few = picked(points, changed, points.length / count);
      const [added, removed] = await Promise.all([
        sumOf(few, picked(scalars, changed, SCALAR_BYTES)),
        sumOf(few, picked(earlier.scalars, changed, SCALAR_BYTES)),
      ]);
      sum = group.sub(group.add(earlier.sum, added), removed);
    } else {
      sum = await sumOf(points, scalars);
    }
    if (name !== undefined) sums.set(name, { scalars, sum });
    return sum;
  };
}

function differing(before: Uint8Array, after: Uint8Array): number[] {
  const places = new Set<number>();
  for (let byte = 0; byte < after.length; byte++) {
    if (before[byte] !== after[byte]) places.add(Math.floor(byte / SCALAR_BYTES));
  }
  return [...places];
}

function picked(items: Uint8Array, places: readonly number[], size: number): Uint8Array {
  const found = new Uint8Array(places.length * size);
  for (const [index, place] of places.entries()) {
    found.set(items.subarray(place * size, (place + 1) * size), index * size);
  }
  return found;
}
